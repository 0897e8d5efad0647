// Brings the output shown in the manual, and with --pictures its screenshots, up to date.
import { readFileSync, writeFileSync } from 'node:fs';
import { PAGES, updateExampleOutput } from './doc-examples.js';
import { captureScreenshots } from './pictures.js';

for (const page of PAGES) writeFileSync(page, updateExampleOutput(readFileSync(page, 'utf8')));
if (process.argv.includes('--pictures')) await captureScreenshots();
