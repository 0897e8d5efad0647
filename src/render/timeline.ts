import { formatBlockLine, splitEntryContent } from '../analysis/timeline/entries.js';
import type { ShownEntry } from '../analysis/timeline/timeline.js';
import { formatPayload } from '../model/payload-text.js';
import { duration, UNKNOWN } from './numbers.js';
import type { TextLayout } from './text-layout.js';
import { measureWidth, takeFittingPrefix, truncateToWidth, wrapText } from './width.js';

export interface TimelineStyle {
  full: boolean;
  grep: RegExp | undefined;
  /** Mark where lines were left out. */
  gaps: boolean;
  /** The length of the run, which sets the width of the offsets. */
  durationMs: number;
}

/** Shown on one line only if the search matched there. */
const MINOR_FIELDS = new Set([
  'systemPrompt',
  'stack',
  'metadata',
  'tools',
  'topK',
  'filters',
  'iterations',
  'provider',
]);
const RESULTS = new Set(['output', 'chunks']);
const TIMELINE_NAME_COLUMNS = 28;
const MATCH_CONTEXT_COLUMNS = 16;
/** Below this width, a step's duration and preview go on a second line. */
const ONE_LINE_COLUMNS = 56;

export class TimelineWriter {
  private readonly offsetWidth: number;
  private readonly narrow: boolean;
  private readonly matches: RegExp | undefined;

  constructor(
    private readonly layout: TextLayout,
    private readonly style: TimelineStyle,
  ) {
    this.offsetWidth = Math.max('offset'.length, formatTimelineOffset(style.durationMs).length);
    this.narrow = layout.width < ONE_LINE_COLUMNS;
    this.matches = style.grep && new RegExp(style.grep, 'gi');
  }

  renderHeading(): string {
    return this.layout.chalk.dim(`${'offset'.padStart(this.offsetWidth)}  ${this.narrow ? '' : '  took  '}step`);
  }

  renderEntry(entry: ShownEntry): string[] {
    const { layout } = this;
    const { chalk } = layout;
    const durationText = entry.durationMs === null ? '' : duration(entry.durationMs);
    const formatPrefix = (time: string): string =>
      `${time.padStart(this.offsetWidth)}  ${this.narrow ? '' : `${durationText.padStart(6)}  `}${'│ '.repeat(entry.depth)}`;
    const prefix = formatPrefix(formatTimelineOffset(entry.offsetMs));
    const availableWidth = Math.max(10, layout.width - prefix.length);
    const [title = '', ...overflow] =
      this.style.full || this.narrow
        ? wrapText(this.formatTitle(entry), availableWidth)
        : [layout.truncateText(this.formatTitle(entry), availableWidth)];
    const applyStyle = entry.failed
      ? chalk.red
      : !entry.matched
        ? chalk.dim
        : entry.type === 'prompt' || entry.type === 'token'
          ? chalk.blue
          : entry.type === 'response' || entry.type === 'request'
            ? chalk.green
            : chalk.cyan;
    const text = this.style.full
      ? ''
      : this.formatPreview(entry, availableWidth - (this.narrow ? 0 : measureWidth(title)) - 2);
    const shown = text && `  ${entry.matched ? this.highlightMatches(text) : chalk.dim(text)}`;
    const lines = [
      chalk.dim(prefix) + applyStyle(this.highlightMatches(title)) + (this.narrow ? '' : shown),
      ...overflow.map(
        (line) => (this.narrow ? chalk.dim(formatPrefix('')) : ' '.repeat(prefix.length)) + applyStyle(line),
      ),
    ];
    if (this.narrow && (durationText || shown)) lines.push((chalk.dim(formatPrefix(durationText)) + shown).trimEnd());
    if (entry.afterGap && this.style.gaps) lines.unshift(chalk.dim('--'));
    return this.style.full ? [...lines, ...this.renderFullContent(entry)] : lines;
  }

  private formatTitle({ type, request, agent, concurrent, name, status }: ShownEntry): string {
    const { layout } = this;
    const formatName = (text: string): string =>
      this.style.full ? layout.flattenText(text) : truncateToWidth(layout.flattenText(text), TIMELINE_NAME_COLUMNS);
    const number = request === null ? '' : `#${request}`;
    return [
      concurrent && agent && `[${formatName(agent)}]`,
      type,
      number,
      name !== null && type !== 'token' && type !== 'response' && formatName(name),
      status && layout.flattenText(status),
    ]
      .filter(Boolean)
      .join(' ');
  }

  private renderFullContent(entry: ShownEntry): string[] {
    const { layout } = this;
    const { blocks, fields } = splitEntryContent(entry);
    return [...blocks.map(({ title, value }) => [title || 'response', value] as const), ...fields].flatMap(
      ([field, value]) => {
        if (field === 'names') return [];
        const text = field === 'token' ? JSON.stringify(value) : formatPayload(value, 2);
        const title = layout.flattenText(text ? `${field}:` : field);
        return [
          ...layout.renderParagraph(title, 2).map((line) => layout.chalk.dim(line)),
          ...(text ? layout.renderBlock(text, 4) : []),
        ].map((line) => this.highlightMatches(line));
      },
    );
  }

  /** Formats the content to fit `availableWidth`, starting near the first match if truncation would hide it. */
  private formatPreview(entry: ShownEntry, availableWidth: number): string {
    const { layout } = this;
    const { grep } = this.style;
    const formatValue = (value: unknown): string =>
      typeof value === 'string' ? value : formatPayloadStart(layout, value, grep !== undefined);
    const { blocks, fields } = splitEntryContent(entry);
    const hasResults = blocks.some(({ type }) => type === 'tool-result');
    // Reasoning, and the calls that precede a prompt's tool results, would push the text and the results off the line.
    const mainBlocks = blocks.filter(({ type }) => type !== 'reasoning' && (type !== 'tool-call' || !hasResults));
    const joinBlocks = (selected: typeof blocks): string =>
      selected.map((block) => formatBlockLine(block, formatValue)).join('\n');
    const parts =
      blocks.length > 0
        ? [['mainBlocks', joinBlocks(mainBlocks.length > 0 ? mainBlocks : blocks)] as const, ...fields]
        : fields;
    if (availableWidth < 4) {
      layout.shortened ||= parts.length > 0;
      return '';
    }
    const formatField = (field: string, value: unknown): string => {
      const text = field === 'token' ? JSON.stringify(value) : formatValue(value);
      return (RESULTS.has(field) ? '→ ' : '') + (grep ? layout.flattenText(text) : layout.formatPreview(text));
    };
    const main = parts.filter(([field]) => !MINOR_FIELDS.has(field)).map(([field, value]) => formatField(field, value));
    const fieldWidth = Math.max(
      Math.floor(availableWidth / 2),
      availableWidth - measureWidth(takeFittingPrefix(main.at(-1) ?? '', availableWidth).text) - 1,
    );
    const plain = layout.truncateText(
      main.map((text, index) => (index < main.length - 1 ? layout.truncateText(text, fieldWidth) : text)).join(' '),
      availableWidth,
    );
    if (!grep || grep.test(plain)) return plain;
    for (const [field, value] of [['blocks', joinBlocks(blocks)] as const, ...fields]) {
      const text = formatField(field, value);
      const offset = text.search(grep);
      if (offset === -1) continue;
      const space = text.indexOf(' ', Math.max(0, offset - Math.min(MATCH_CONTEXT_COLUMNS, availableWidth / 4)));
      layout.shortened = true;
      return layout.truncateText(`…${text.slice(space !== -1 && space < offset ? space + 1 : offset)}`, availableWidth);
    }
    return plain;
  }

  private highlightMatches(text: string): string {
    return this.matches ? text.replace(this.matches, (match) => this.layout.chalk.inverse.yellow(match)) : text;
  }
}

/** More characters than any line shows. */
const TIMELINE_PREVIEW_UNITS = 400;

/** Serializes only a prefix of `payload`, enough for one line, unless the full content is requested. */
function formatPayloadStart(layout: TextLayout, payload: unknown, fullContent: boolean): string {
  let budget = TIMELINE_PREVIEW_UNITS + layout.width;
  // A preview never reads past this length, so the truncation is not visible.
  const maxStringLength = 2 * budget;
  const takePrefix = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) {
      const start = typeof value === 'string' ? value.slice(0, maxStringLength) : value;
      budget -= String(start).length;
      return start;
    }
    const kept: [string, unknown][] = [];
    for (const key in value) {
      if (budget <= 0) break;
      budget -= Array.isArray(value) ? 1 : key.length + 3;
      kept.push([key, takePrefix((value as Record<string, unknown>)[key])]);
    }
    return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  };
  return formatPayload(fullContent ? payload : takePrefix(payload));
}

function formatTimelineOffset(ms: number | null): string {
  return ms === null ? UNKNOWN : `+${(ms / 1000).toFixed(3)}s`;
}
