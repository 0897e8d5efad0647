// A layout without colour or wrapping, so that pages can reuse the text report's sentences.
import { Chalk } from 'chalk';
import { TextLayout } from '../../render/text-layout.js';

const MAX_LINE_COLUMNS = 500;
const MAX_NAME_COLUMNS = 120;

export const plainLayout = new TextLayout(new Chalk({ level: 0 }), MAX_LINE_COLUMNS);

export const shortenName = (name: string): string =>
  plainLayout.truncateText(plainLayout.formatPreview(name), MAX_NAME_COLUMNS);

export const joinNonEmpty = (separator: string, ...parts: unknown[]): string => parts.filter(Boolean).join(separator);
