// Finds the HTTP status of a failure. A bare number may be an id, an amount or a port, so it needs context.
import { isObject } from '../common/collections.js';
import { parsePlaceholder } from '../model/placeholders.js';

/** The status codes that APIs return, with their usual reason phrases. */
const REASON_PHRASES: Record<string, string> = {
  400: 'Bad Request',
  401: 'Unauthorized',
  402: 'Payment Required',
  403: 'Forbidden',
  404: 'Not Found',
  405: 'Method Not Allowed',
  406: 'Not Acceptable',
  407: 'Proxy Authentication Required',
  408: 'Request Timeout',
  409: 'Conflict',
  410: 'Gone',
  412: 'Precondition Failed',
  413: 'Payload Too Large',
  415: 'Unsupported Media Type',
  422: 'Unprocessable',
  423: 'Locked',
  424: 'Failed Dependency',
  428: 'Precondition Required',
  429: 'Too Many Requests',
  431: 'Request Header Fields Too Large',
  451: 'Unavailable For Legal Reasons',
  499: 'Client Closed Request',
  500: 'Internal Server Error',
  501: 'Not Implemented',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
  504: 'Gateway Time',
  507: 'Insufficient Storage',
  520: 'Web Server Returned',
  521: 'Web Server Is Down',
  522: 'Connection Timed Out',
  524: 'A Timeout Occurred',
  529: 'Overloaded',
};

const STATUS = String.raw`([45]\d\d)(?![\w%]|[.,:/-]\d)`;
const RPC_STATUS =
  'INVALID_ARGUMENT|FAILED_PRECONDITION|UNAUTHENTICATED|PERMISSION_DENIED|NOT_FOUND|RESOURCE_EXHAUSTED|CANCELLED|INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED';
/** The prefixes of the providers' error messages. */
const MESSAGE_PREFIXES =
  'Rate|Too|You|Your|The|This|That|We|An|No|Invalid|Incorrect|Missing|Unknown|Unrecognized|Unsupported|Insufficient|Request|Resource|Quota|Access|Project|Country|Provider|Model|Server|Service|Internal|Upstream|Error';
const AT_START = String.raw`^(?:\w*Error: )*`;

/** The error classes of the OpenAI, Anthropic and Google clients, whose messages start with the status. */
const CLIENT_ERROR =
  '(?:API|Api|APIStatus|BadRequest|Authentication|PermissionDenied|NotFound|Conflict|ContentTooLarge|UnprocessableEntity|RateLimit|InternalServer|Overloaded)Error';
const CLIENT_ERROR_NAME = new RegExp(String.raw`(?:^|\.)${CLIENT_ERROR}$`);

const STATUS_PATTERNS = [
  new RegExp(String.raw`${AT_START}${STATUS} .*\(request_id: `, 's'),
  // The OpenAI, Anthropic and Google clients put the status before the provider's message or body.
  new RegExp(
    String.raw`${AT_START}${STATUS}:? (?:\[?\{|<[!h]|status code|rate.limit|(?:${MESSAGE_PREFIXES}|${RPC_STATUS})\b)`,
  ),
  new RegExp(String.raw`\b${CLIENT_ERROR}: ${STATUS}`),
  new RegExp(String.raw`\bError code: ${STATUS} - `),
  new RegExp(
    String.raw`"error": ?\{\s*(?:"message": ?"(?:[^"\\]|\\.)*",\s*)?"code": ?${STATUS},\s*"(?:message|status)"`,
  ),
  new RegExp(`"code": ?${STATUS},.{0,1000}"status": ?"(?:${RPC_STATUS})"`, 's'),
  new RegExp(
    String.raw`\b(?:HTTP(?:/[\d.]+|[ _]?(?:error|status|code))?|status[ _]?code)["']?[ :=_(]{1,3}${STATUS}`,
    'i',
  ),
  // The word "status" alone is ambiguous: it also describes orders and processes.
  new RegExp(
    String.raw`(?:^|[^\w\s] ?|\b(?:with|got|response|returned|received|unexpected|error) )status["']?[ :=]{1,3}["']?${STATUS}`,
    'i',
  ),
];
const BEFORE_REASON = new RegExp(
  String.raw`(?:^|[[('"]|\b(?:\w*error|failed|response)[:!]? |\b(?:with|returned|got|received) )${STATUS}[ :(-]{1,3}`,
  'gi',
);
const MAX_SEARCHED_CHARACTERS = 2000;

const STATUS_FIELDS = ['status', 'statusCode', 'status_code', 'httpStatus', 'http_status', 'httpStatusCode'];
/** The keys under which clients and MCP servers store an error. Other keys hold the tool's data. */
const ERROR_FIELDS = ['redacted', 'error', 'response', 'cause', 'lastError', '$metadata', 'message', 'content', 'text'];
const MAX_ERROR_DEPTH = 5;

/** Parses a field that is known to hold a status or an error code. */
export function parseHttpStatus(value: unknown): number | undefined {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).replace(/^http[ _-]?/i, '') : '';
  return Object.hasOwn(REASON_PHRASES, text) ? Number(text) : undefined;
}

function findStatusInText(fullText: string): number | undefined {
  const text = fullText.slice(0, MAX_SEARCHED_CHARACTERS);
  for (const pattern of STATUS_PATTERNS) {
    const match = pattern.exec(text);
    // A match that ends at `MAX_SEARCHED_CHARACTERS` may be a truncated longer number.
    const status = match && match.index + match[0].length < MAX_SEARCHED_CHARACTERS && parseHttpStatus(match[1]);
    if (status) return status;
  }
  for (const { 0: lead, 1: status = '', index } of text.matchAll(BEFORE_REASON)) {
    const reason = REASON_PHRASES[status]?.toLowerCase();
    if (reason && text.toLowerCase().startsWith(reason, index + lead.length)) return Number(status);
  }
  return undefined;
}

/** The status that starts `message`, if `errorName` is the name of a provider client's error class. */
export function getClientErrorStatus(errorName: unknown, message: unknown): number | undefined {
  const isClientError = typeof errorName === 'string' && CLIENT_ERROR_NAME.test(errorName);
  return isClientError && typeof message === 'string' ? parseHttpStatus(/^(\d{3}) /.exec(message)?.[1]) : undefined;
}

/** Returns the status in an error message or in the output of a failed tool. */
export function findHttpStatus(value: unknown, depth = 0): number | undefined {
  if (typeof value === 'string') return parsePlaceholder(value)?.status ?? findStatusInText(value);
  if (depth > MAX_ERROR_DEPTH) return undefined;
  if (Array.isArray(value)) return findHttpStatus(value[0], depth + 1);
  if (!isObject(value)) return undefined;
  const googleCode = isObject(value.error) && typeof value.error.message === 'string' ? value.error.code : undefined;
  return [
    ...[...STATUS_FIELDS.map((field) => value[field]), googleCode].map(parseHttpStatus),
    ...ERROR_FIELDS.map((field) => findHttpStatus(value[field], depth + 1)),
  ].find((status) => status !== undefined);
}
