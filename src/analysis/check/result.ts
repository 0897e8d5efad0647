export const CHECK_CODES = {
  times: 'A tool was called too often, or too seldom.',
  after: "A tool was called before another tool's result.",
  'after-user-message': 'A tool was called before the expected number of user messages.',
  succeeds: 'A call did not have the expected outcome.',
  input: "A call's arguments do not meet the rule's schema.",
  output: "A call's result does not meet the rule's schema.",
  answer: "The final answer is missing, or does not meet the rule's schema.",
  'cannot-tell': 'The file lacks what is needed to judge a rule.',
  'invalid-file': 'The file is not a valid recording.',
  'no-rule': 'No rule covers the file.',
};

export interface CheckFailure {
  code: keyof typeof CHECK_CODES;
  /** Where the rule is in the config, such as `expect[1]`. Null if the failure applies to the whole file. */
  rule: string | null;
  /** Null unless the rule is about a tool. */
  tool: string | null;
  /** The number of the request that made the call or gave the answer, if a single one caused the failure. */
  request: number | null;
  message: string;
  /** JSON pointer into the recording. */
  pointer: string;
  line: number;
  column: number;
}

export interface CheckedFile {
  /** For one of the several runs of a file, with its number, as in `a.json#2`. */
  file: string;
  partOf?: { file: string; number: number };
  passed: boolean;
  failures: CheckFailure[];
}

export interface Check {
  passed: boolean;
  files: CheckedFile[];
  /** One error message for each unreadable path. */
  failures: string[];
  /** Lists the keys of the config's `scenarios` that match no run. */
  notes: string[];
}
