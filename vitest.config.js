import { configDefaults, defineConfig } from 'vitest/config';

export default defineConfig({
  // The SDK's source maps name files that it does not ship, and Vite would warn of each.
  logLevel: 'error',
  test: {
    // The example's own test needs baselines: test/example.test.ts runs it in a copy.
    exclude: [...configDefaults.exclude, 'examples/**'],
    // The default leaves one core idle, which is half of a small CI machine.
    maxWorkers: '100%',
    setupFiles: ['test/support/setup.ts'],
    // Generous, as it is only there to catch a hang: speed is for the benchmark to judge.
    testTimeout: 120_000,
    // Plain Node cannot import the SDK, whose imports have no extensions.
    server: { deps: { inline: [/@ai-flight-recorder/] } },
  },
});
