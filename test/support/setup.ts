import fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeTempDirectory, stopCliWorker } from './cli.js';

// For a longer search: FLIGHT_TEST_SEED=7 FLIGHT_TEST_RUNS=5000 npm test
fc.configureGlobal({
  seed: Number(process.env.FLIGHT_TEST_SEED ?? 1),
  numRuns: Number(process.env.FLIGHT_TEST_RUNS ?? 100),
});
afterAll(removeTempDirectory);
afterAll(stopCliWorker);
