// Bundles the code and the styles that go into every HTML page.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

export async function generateViewer() {
  const result = await build({
    entryPoints: ['src/viewer/main.tsx'],
    outdir: 'unused',
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: ['chrome120', 'firefox120', 'safari17.5'],
    legalComments: 'none',
    logLevel: 'warning',
  });
  const getOutputText = (extension) => result.outputFiles.find(({ path }) => path.endsWith(extension)).text;
  const viewer = { script: getOutputText('.js'), style: getOutputText('.css') };
  writeFileSync('src/generated/viewer-data.cjs', `module.exports = ${JSON.stringify(viewer)};\n`);
  writeFileSync(
    'src/generated/viewer.ts',
    "export const loadViewer = (): { script: string; style: string } => require('./viewer-data.cjs');\n",
  );
  return result;
}
