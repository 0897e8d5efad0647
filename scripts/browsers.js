import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, firefox } from 'playwright-core';

const findOnPath = (names) =>
  process.env.PATH.split(delimiter)
    .flatMap((directory) => names.map((name) => join(directory, name)))
    .find(existsSync);

/** Undefined if there is none on PATH. */
export const CHROMIUM = findOnPath(['chromium', 'chromium-browser', 'google-chrome']);
export const FIREFOX = findOnPath(['firefox-esr', 'firefox']);

/** Chromium would otherwise look up its maker's hosts. */
export const launchChromium = () =>
  chromium.launch({ executablePath: CHROMIUM, args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });

/**
 * Drives a stock Firefox through WebDriver BiDi, without name resolution. From version 1.65, playwright-core sends a
 * command that Firefox 153 does not know.
 */
export const launchFirefox = () =>
  firefox.launch({
    channel: 'moz-firefox',
    executablePath: FIREFOX,
    firefoxUserPrefs: {
      // As in headless Chromium and on a phone, a scrollbar then takes no width.
      'ui.useOverlayScrollbars': 1,
      'network.dns.disabled': true,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
    },
  });
