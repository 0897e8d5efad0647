import { type Compatibility, SUPPORTED_VERSIONS } from '../analysis/compat.js';
import { groupBy } from '../common/collections.js';
import { formatCount, formatInteger } from '../common/text-format.js';
import { PACKAGE_VERSION } from '../generated/facts.js';
import { type Column, renderPairs, renderTable } from './table.js';
import { joinSections, type TextLayout } from './text-layout.js';

const NOT_STATED = 'not stated';
/** Below this width, each file's versions are listed under its name. */
const COMPAT_TABLE_COLUMNS = 68;

export function renderSupportedVersions(layout: TextLayout): string[] {
  return [
    layout.chalk.bold(`flight ${PACKAGE_VERSION} reads`),
    ...renderPairs(layout, [
      ['Format', SUPPORTED_VERSIONS.format],
      ['Protocol', String(SUPPORTED_VERSIONS.protocol)],
      ['Record schema', String(SUPPORTED_VERSIONS.recordSchema)],
      ['Event types', SUPPORTED_VERSIONS.eventTypes.join(', ')],
      ['Prices', `${SUPPORTED_VERSIONS.priceList.name} ${SUPPORTED_VERSIONS.priceList.version}`],
    ]),
  ];
}

export function renderCompatibility(layout: TextLayout, files: Compatibility[]): string[] {
  type Row = Pick<Compatibility, 'file' | 'format' | 'protocol' | 'recordSchemas'> & Partial<Compatibility>;
  const supported: Row = {
    file: '(supported)',
    format: SUPPORTED_VERSIONS.format,
    protocol: SUPPORTED_VERSIONS.protocol,
    recordSchemas: [SUPPORTED_VERSIONS.recordSchema],
  };
  // Without quotes, a version of the wrong type would print the same as the expected one.
  const formatVersion = (value: string | number, expected: string | number): string =>
    typeof value === typeof expected ? String(value) : `${value} (${typeof value})`;
  const formatVersions = (expected: string | number, ...values: (string | number | null)[]): string =>
    layout.flattenText(values.flatMap((value) => (value === null ? [] : formatVersion(value, expected))).join(', ')) ||
    NOT_STATED;
  const columns: Column<Row>[] = [
    { title: 'format', text: ({ format }) => formatVersions(SUPPORTED_VERSIONS.format, format), minWidth: 10 },
    { title: 'protocol', text: ({ protocol }) => formatVersions(SUPPORTED_VERSIONS.protocol, protocol), minWidth: 10 },
    {
      title: 'record schema',
      text: ({ recordSchemas }) => formatVersions(SUPPORTED_VERSIONS.recordSchema, ...recordSchemas.slice(0, 20)),
      minWidth: 10,
    },
    {
      title: 'verdict',
      text: ({ verdict = '' }) => verdict,
      paint: (text, { compatible }) => (compatible ? layout.chalk.green : layout.chalk.red)(text),
    },
  ];
  const name: Column<Row> = {
    title: 'file',
    text: ({ file }) => layout.shortenPath(file, layout.width - 53),
    minWidth: 12,
  };
  const renderVersionList = (row: Row): string[] => [
    layout.chalk.bold(layout.escapeText(row.file)),
    ...renderPairs(
      layout,
      columns.map(({ title, text }) => text(row) !== '' && [`  ${title}`, text(row)]),
    ),
  ];
  const rows = [supported, ...files];
  const versions =
    layout.width < COMPAT_TABLE_COLUMNS
      ? rows.flatMap(renderVersionList)
      : renderTable(layout, [name, ...columns], rows);
  const advice = [
    ...groupBy(
      files.filter((each) => each.advice.length > 0),
      (each) => each.advice.join('\n'),
    ).values(),
  ].flatMap((sameStatusFiles) => [
    ...sameStatusFiles.flatMap(({ file }) => layout.renderFileHeading(file).map((line) => layout.chalk.bold(line))),
    ...(sameStatusFiles[0]?.advice ?? []).flatMap((text) => layout.renderParagraph(layout.escapeText(text), 2)),
  ]);
  const compatibleCount = files.filter(({ compatible }) => compatible).length;
  const verdict = (compatibleCount === files.length ? layout.chalk.green : layout.chalk.red)(
    `${formatInteger(compatibleCount)} of ${formatCount(files.length, 'file')} compatible`,
  );
  return joinSections(versions, advice, [
    ...(layout.shortened ? layout.renderNote('Some names were shortened; --json has them whole.') : []),
    verdict,
  ]);
}
