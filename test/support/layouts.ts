// The many ways in which one JSON value can be written.
import fc from 'fast-check';

export const layouts = fc.record({
  indent: fc.constantFrom('', '  ', '\t'),
  lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
  keys: fc.constantFrom('as given', 'sorted', 'reversed'),
  escapes: fc.constantFrom('few', 'non-ASCII', 'many'),
  byteOrderMark: fc.boolean(),
});

const ESCAPED = { few: /(?!)/g, 'non-ASCII': /[^ -~]/g, many: /[^ -~]|[Ies/{},]/g };

export function serializeWithLayout(value, { indent, lineEnd, keys, escapes, byteOrderMark }) {
  const serializeString = (text) =>
    JSON.stringify(text).replace(/\\u....|\\.|./gs, (piece) =>
      piece.length > 1
        ? piece
        : piece.replace(ESCAPED[escapes], (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    );
  const serializeNode = (node, depth) => {
    if (typeof node === 'string') return serializeString(node);
    if (typeof node !== 'object' || node === null) return JSON.stringify(node);
    const formatLineBreak = (level) => (indent ? lineEnd + indent.repeat(level) : '');
    const names = Object.keys(node);
    if (keys === 'sorted') names.sort();
    if (keys === 'reversed') names.reverse();
    const parts = Array.isArray(node)
      ? node.map((item) => serializeNode(item, depth + 1))
      : names.map((name) => `${serializeString(name)}:${indent && ' '}${serializeNode(node[name], depth + 1)}`);
    const [open, close] = Array.isArray(node) ? '[]' : '{}';
    return open + parts.map((part) => formatLineBreak(depth + 1) + part).join(',') + formatLineBreak(depth) + close;
  };
  return (byteOrderMark ? '\ufeff' : '') + serializeNode(value, 0) + (indent && lineEnd);
}
