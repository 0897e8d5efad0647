// Writes one self-contained HTML file. Recorded text enters it only in Base64, so it can never be read as markup.
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { stringifyWithBigInts } from '../common/exact-json.js';
import { loadViewer } from '../generated/viewer.js';
import { getBlockElementId, MAX_PAGE_BYTES, type PageKind } from './blocks.js';

type Write = (text: string) => Promise<void>;

/** On recorded text, two to four times as fast as the default of 6, for about a tenth more bytes. */
const GZIP_LEVEL = 4;

const hashSource = (code: string): string => `'sha256-${createHash('sha256').update(code).digest('base64')}'`;

/** Serializes a block to its HTML element, so that the caller can measure it before adding it. */
export function packBlock(name: string, value: unknown): string {
  const packed = gzipSync(stringifyWithBigInts(value), { level: GZIP_LEVEL }).toString('base64');
  return `<script type="text/plain" id="${getBlockElementId(name)}">${packed}</script>\n`;
}

export class PageWriter {
  /** The size of the file so far, with the page's own code. */
  bytes: number;

  constructor(
    private readonly write: Write,
    bytes: number,
  ) {
    this.bytes = bytes;
  }

  /** `name` must not contain recorded text. With `reserve`, the block is added only if that many bytes remain free. */
  add(name: string, value: unknown, reserve?: number): Promise<boolean> {
    return this.addPacked(packBlock(name, value), reserve);
  }

  async addPacked(element: string, reserve?: number): Promise<boolean> {
    if (reserve !== undefined && this.bytes + element.length + reserve > MAX_PAGE_BYTES) return false;
    this.bytes += element.length;
    await this.write(element);
    return true;
  }
}

/** `fill` adds the blocks in any order, and must add `MAIN_BLOCK`. */
export async function writeDocument(
  kind: PageKind,
  write: Write,
  fill: (page: PageWriter) => Promise<void>,
): Promise<void> {
  const { script, style } = loadViewer();
  const policy = `default-src 'none'; script-src ${hashSource(script)}; style-src ${hashSource(style)}; base-uri 'none'; form-action 'none'`;
  let opening = `<!doctype html>
<html lang="en" data-page="${kind}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="referrer" content="no-referrer">
<title>flight</title>
<style>${style}</style>
</head>
<body>
<div id="app"><p class="fallback">This report needs JavaScript. If that is on and nothing appears, the file was cut short.</p></div>
`;
  const closing = `<script>${script}</script>\n</body>\n</html>\n`;
  // The header is deferred until the first block, so a failing command writes no partial page.
  const writeWithHeader: Write = (text) => {
    const all = opening + text;
    opening = '';
    return write(all);
  };
  await fill(new PageWriter(writeWithHeader, Buffer.byteLength(opening + closing)));
  await writeWithHeader(closing);
}
