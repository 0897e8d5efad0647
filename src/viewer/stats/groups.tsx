import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { compareText } from '../../common/collections.js';
import type { GroupRow, GroupTable } from '../../html/stats/data.js';
import { updateRoute, useRoute } from '../shared/route.js';
import { useCapped } from './more.js';
import { SubsetLink } from './runs.js';

/** Sorts by name if `column` is -1. Unknown values come last in both directions. */
function sortGroupRows(rows: GroupRow[], column: number, ascending: boolean): GroupRow[] {
  const sign = ascending ? 1 : -1;
  return rows.toSorted((a, b) => {
    if (column < 0) return sign * compareText(a.names.join(' / '), b.names.join(' / '));
    const [x, y] = [a.cells[column]?.[1], b.cells[column]?.[1]];
    return x == null || y == null ? Number(x == null) - Number(y == null) : sign * (x - y);
  });
}

function Table({ table, top }: { table: GroupTable; top: number }): VNode {
  const { by, columns, rows, measure } = table;
  const route = useRoute();
  const findColumnIndex = (name?: string): number => columns.findIndex((column) => column.name === name);
  const sort = route.sort === 'key' || findColumnIndex(route.sort) >= 0 ? route.sort : table.sort;
  // Days and weeks start with the newest, since only the first rows are shown.
  const ascending = route.order ? route.order === 'asc' : sort === 'key' && !/^(?:day|week)$/.test(by[0] ?? '');
  const [shown, more] = useCapped(
    useMemo(() => sortGroupRows(rows, findColumnIndex(sort), ascending), [rows, sort, ascending]),
    top,
  );
  const barColumnIndex = Math.max(0, findColumnIndex(sort === 'key' ? measure : sort));
  const largest = rows.reduce((max, { cells }) => Math.max(max, cells[barColumnIndex]?.[1] ?? 0), 0);
  const renderHeading = (name: string, title: string): VNode => {
    const active = name === sort;
    const order = active ? (ascending ? 'desc' : 'asc') : undefined;
    return (
      <th
        key={name}
        class={name === 'key' ? '' : 'number'}
        aria-sort={active ? (ascending ? 'ascending' : 'descending') : undefined}
      >
        <button type="button" onClick={() => updateRoute({ by: by.join(), sort: name, order })}>
          {title}
          <span aria-hidden="true">{active && (ascending ? ' ↑' : ' ↓')}</span>
        </button>
      </th>
    );
  };
  return (
    <>
      <div class="stats-table">
        <table>
          <thead>
            <tr>
              {renderHeading('key', by.join(' / '))}
              {columns.map(({ name, title }) => renderHeading(name, title))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ names, cells, subset }, row) => (
              <tr key={row}>
                <th scope="row" data-metric={`${columns[barColumnIndex]?.title} ${cells[barColumnIndex]?.[0]}`}>
                  <SubsetLink subset={subset}>{names.join(' / ')}</SubsetLink>
                  <i
                    class="stats-share"
                    style={{ width: `${(100 * (cells[barColumnIndex]?.[1] ?? 0)) / (largest || 1)}%` }}
                  />
                </th>
                {cells.map(([text, value], index) => (
                  <td
                    key={index}
                    class={`number ${value ? '' : 'muted'} ${index === barColumnIndex ? 'stats-barred' : ''}`}
                  >
                    {text}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}

export function GroupsSection({ tables, top }: { tables: GroupTable[]; top: number }): VNode {
  const route = useRoute();
  const table = tables.find(({ by }) => by.join() === route.by) ?? (tables[0] as GroupTable);
  return (
    <section class="card" aria-label="Groups">
      <div class="stats-heading">
        <h2>Group by</h2>
        {tables.map(({ by }) => (
          <button
            key={by.join()}
            type="button"
            aria-pressed={by === table.by}
            onClick={() => updateRoute({ by: by.join(), sort: undefined, order: undefined })}
          >
            {by.join(' and ')}
          </button>
        ))}
      </div>
      {table.rows.length > 0 ? (
        <Table key={table.by.join()} table={table} top={top} />
      ) : (
        <p class="muted">Nothing to group.</p>
      )}
      {table.notes.map((note) => (
        <p key={note} class="stats-note muted">
          {note}
        </p>
      ))}
    </section>
  );
}
