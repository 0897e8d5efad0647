import { type ExportRow, ROW_COLUMNS } from '../export/rows.js';
import { escapeJsonText, formatCsvLine } from './escape.js';

export const CSV_HEADING = formatCsvLine([...ROW_COLUMNS]);

function formatNdjsonRow(row: ExportRow): string {
  return `${escapeJsonText(JSON.stringify(Object.fromEntries(ROW_COLUMNS.map((column, index) => [column, row[index]]))))}\n`;
}

/** Formats as CSV if `csv` is true, otherwise as NDJSON. */
export function formatExportRows(rows: ExportRow[], csv: boolean): string {
  return rows
    .map((row) => row.map((cell) => (typeof cell === 'string' ? cell.toWellFormed() : cell)))
    .map(csv ? formatCsvLine : formatNdjsonRow)
    .join('');
}
