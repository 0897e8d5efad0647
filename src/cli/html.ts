// The shared implementation of --format html.
import { FlightError } from '../common/errors.js';
import type { PageKind } from '../html/blocks.js';
import { type PageWriter, writeDocument } from '../html/document.js';
import type { CommandContext } from './command-context.js';
import { printNotice } from './terminal.js';

/** `fill` returns whether the page holds recorded text. */
export async function printHtmlPage(
  commandContext: CommandContext,
  kind: PageKind,
  fill: (page: PageWriter) => Promise<boolean>,
): Promise<void> {
  if (commandContext.isTerminal)
    throw new FlightError('cannot write --format html to a terminal; pass -o <file>, or run flight view');
  let hasText = false;
  await writeDocument(
    kind,
    (text) => commandContext.write(text),
    async (page) => {
      hasText = await fill(page);
    },
  );
  if (!hasText) return;
  const masking = commandContext.loadOptions.secrets?.show ? 'and its credentials' : 'with credentials masked';
  printNotice(`The page holds the run's text, ${masking}. To leave the text out, run flight redact first.`);
}
