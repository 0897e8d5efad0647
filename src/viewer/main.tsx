// The code that runs in a page.
import './shared/base.css';
import { type FunctionComponent, render } from 'preact';
import { MAIN_BLOCK, type PageKind } from '../html/blocks.js';
import { DiffPage } from './diff/page.js';
import { RunPage } from './run/page.js';
import { loadBlock } from './shared/blocks.js';
import { restoreTheme } from './shared/theme.js';
import { StatsPage } from './stats/page.js';

const PAGES: Record<PageKind, FunctionComponent<{ data: never }>> = { run: RunPage, diff: DiffPage, stats: StatsPage };

const app = document.getElementById('app') as HTMLElement;
const Page = PAGES[document.documentElement.dataset.page as PageKind];

restoreTheme();
loadBlock<never>(MAIN_BLOCK).then((data) => {
  app.replaceChildren();
  render(<Page data={data} />, app);
});
