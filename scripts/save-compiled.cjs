// Runs one command, then saves the code that V8 compiled for it.
const { mkdirSync, writeFileSync } = require('node:fs');
const { dirname } = require('node:path');

const { cacheFile, createCache } = require('../dist/launch.cjs').launchProgram();
process.on('exit', () => {
  mkdirSync(dirname(cacheFile), { recursive: true });
  writeFileSync(cacheFile, createCache());
});
