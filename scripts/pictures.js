// Takes the screenshots that the manual shows.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchChromium } from './browsers.js';

const PICTURES = {
  'docs/run-page.png': { args: ['inspect', 'fixtures/costly.flight'], hash: '#request=3' },
  'docs/diff-page.png': { args: ['diff', 'fixtures/golden.flight', 'fixtures/bug-123.flight'], hash: '' },
};

export async function captureScreenshots() {
  const directory = mkdtempSync(join(tmpdir(), 'flight-docs-'));
  const browser = await launchChromium();
  try {
    for (const [path, { args, hash }] of Object.entries(PICTURES)) {
      const file = join(directory, 'page.html');
      spawnSync(process.execPath, ['bin/flight.js', ...args, '--format', 'html', '-o', file]);
      const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
      await page.goto(pathToFileURL(file).href + hash, { waitUntil: 'networkidle' });
      await page.screenshot({ path });
    }
  } finally {
    await browser.close();
    rmSync(directory, { recursive: true });
  }
}
