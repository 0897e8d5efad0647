import type { VNode } from 'preact';
import type { CostChangeData } from '../../html/stats/data.js';
import { MetricTiles } from '../shared/frame.js';

export function ChangeSection({ sides, metrics, sentence, causes }: CostChangeData): VNode {
  const largest = Math.max(...causes.map(({ effect }) => Math.abs(effect[1] ?? 0)));
  return (
    <section class="card stats-change" aria-label="Change in cost">
      <h2>Change in cost</h2>
      <dl class="stats-sides">
        {sides.map(([side, description]) => (
          <div key={side}>
            <dt class="muted">{side}</dt>
            <dd class="text">{description}</dd>
          </div>
        ))}
      </dl>
      <MetricTiles metrics={metrics} />
      {sentence && <p>{sentence}</p>}
      <ol class="stats-causes" aria-label="Causes, largest first">
        {causes.map(({ title, before, after, effect: [text, cost], behind }) => (
          <li key={title}>
            <div>
              <b>{title}</b>{' '}
              <span class="muted stats-factor">
                {before} → {after}
              </span>
            </div>
            <b class="number">{text}</b>
            <div class="stats-signed" aria-hidden="true">
              {!!cost && (
                <i
                  class={cost > 0 ? 'stats-rise' : 'stats-fall'}
                  style={{ width: `${(50 * Math.abs(cost)) / largest}%` }}
                />
              )}
            </div>
            <dl>
              {behind.map(([kind, names]) => (
                <div key={kind}>
                  <dt>{kind}</dt>
                  <dd class="text">{names}</dd>
                </div>
              ))}
            </dl>
          </li>
        ))}
      </ol>
    </section>
  );
}
