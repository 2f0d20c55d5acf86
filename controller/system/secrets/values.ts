// Tells a value that may be a secret from one that honest code is likely to hold too.

const PLACEHOLDER_WORD =
  /^(my|your|the|a|not|no|super|top|very|dev|development|local|test|testing|example|sample|dummy|fake|mock|placeholder|default|change|changeme|changeit|replace|me|this|here|todo|unused|none|null|undefined|true|false|enabled|disabled|required|optional|include|api|key|token|jwt|(my|super)?(secret|pass|password)|user|admin|root|guest|postgres|postgresql|mysql|redis|mongo|minioadmin|ollama|sk|x+)$/;
const REFERENCE = /^\$\w+$|\$[{(]|^<.*>$|^\{\{.*\}\}$/;

export function isPlaceholder(value: string): boolean {
  if (REFERENCE.test(value) || /^(.)\1*$/.test(value) || '01234567890'.includes(value)) return true;
  return value
    .toLowerCase()
    .split(/[-_. ]/)
    .every((word) => PLACEHOLDER_WORD.test(word));
}

export function isPath(value: string): boolean {
  // One base64 key in 64 starts with a slash, and would otherwise look like a path.
  const isBase64 = /^(?=.*\d)(?=.*[A-Z])[A-Za-z\d+/=]{32,}$/.test(value);
  return /^(~|\.{0,2})\//.test(value) ? !isBase64 : /^[\w./-]+\.(json|pem|key|p12|txt|ya?ml)$/.test(value);
}

/** Whether the value looks randomly generated rather than made of words. */
export function isOpaque(value: string): boolean {
  const isHostOrMail = /^([\w.+-]+@)?([a-z\d-]+\.)+[a-z]{2,12}(:\d+)?$/.test(value);
  const isCamelCase = /^[a-z]*([A-Z][a-z]+)+$/.test(value);
  if (value.length < 12 || /\s/.test(value) || isHostOrMail || isCamelCase) return false;
  const turns = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return turns >= Math.max(4, value.length / 8) || /[\da-f]{16}|[A-Za-z\d]{24}|^[\da-f-]{36}$/.test(value);
}
