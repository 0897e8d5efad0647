import { spawn } from 'node:child_process';
import { pathToFileURL } from 'node:url';

/** A launcher that finds no browser exits immediately. One that outlives this timeout counts as a success. */
const BROWSER_LAUNCH_TIMEOUT_MS = 1500;

/** Returns the command that opens a URL, or `undefined` in CI, over SSH or without a display. */
function findBrowserCommand(): string | undefined {
  const { BROWSER, CI, SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BROWSER) return BROWSER === 'none' ? undefined : BROWSER;
  if (CI) return undefined;
  if (process.platform === 'darwin') return SSH_CONNECTION ? undefined : 'open';
  if (process.platform === 'win32') return SSH_CONNECTION ? undefined : 'explorer.exe';
  return DISPLAY || WAYLAND_DISPLAY ? 'xdg-open' : undefined;
}

/** Returns whether a browser seems to have opened. */
export async function openInBrowser(path: string): Promise<boolean> {
  const program = findBrowserCommand();
  if (program === undefined) return false;
  const child = spawn(program, [pathToFileURL(path).href], { detached: true, stdio: 'ignore' });
  let timer: NodeJS.Timeout | undefined;
  const opened = await new Promise<boolean>((done) => {
    timer = setTimeout(done, BROWSER_LAUNCH_TIMEOUT_MS, true);
    child.on('error', () => done(false));
    // Explorer exits 1 even when it succeeds.
    child.on('exit', (code) => done(code === 0 || program === 'explorer.exe'));
  });
  clearTimeout(timer);
  child.unref();
  return opened;
}
