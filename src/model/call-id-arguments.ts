/** Every match of `CALL_ID_ARGUMENT` has one of these, and compiling that takes milliseconds. */
const CALL_ID_STEM = /req|call|idempot|nonce|trace|span|correlation|dedup|token/i;
const CALL_ID_ARGUMENT =
  /(?<![\w-])_?(?:(?:x|client|http|api|rpc|amzn?|ms|tool|unique)[-_]?){0,3}(?:req(?:uest)?|call)[-_]?(?:uu)?id|idempot|nonce|trace(?!abil)|(?<!life|time)span(?!ish)|correlation|dedup|client[-_]?(?:request[-_]?)?token/i;

/** Whether `name` is that of an argument that identifies the call itself, such as `request_id` but not `pull_request_id`. */
export const isCallIdName = (name: string): boolean => CALL_ID_STEM.test(name) && CALL_ID_ARGUMENT.test(name);
