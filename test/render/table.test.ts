import { Chalk } from 'chalk';
import { expect, test } from 'vitest';
import { renderTable } from '../../src/render/table.js';
import { TextLayout } from '../../src/render/text-layout.js';
import { Masker } from '../../src/secrets/masker.js';

test('columns line up across batches, with empty and repeated cells', () => {
  const rows = Array.from({ length: 1001 }, (_, index) => index);
  const getName = (row: number) => ['', 'a', 'longer name'][row % 3];
  const columns = [
    { title: '#', text: String, right: true },
    { title: 'Name', text: getName },
    { title: 'End', text: () => 'x' },
  ];
  expect(renderTable(new TextLayout(new Chalk({ level: 0 }), 80, Masker.DEFAULT), columns, rows)).toEqual([
    '   #  Name         End',
    ...rows.map((row) => `${String(row).padStart(4)}  ${getName(row).padEnd(11)}  x`),
  ]);
});
