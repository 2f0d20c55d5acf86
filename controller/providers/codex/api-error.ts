import { asFields, asList } from '../../domain/log-format';
import { parseJson } from '../../support/json';

/** Codex passes on the body of an API's error, alone or inside a sentence. This puts the body's message in its place. */
export function readableError(text: string): string {
  return text.replace(/(\[\s*)?\{.*\}(\s*\])?/s, (body) => {
    const message = messageIn(parseJson(body));
    // A proxy's message can hold the body of the server behind it.
    return message === undefined ? body : readableError(message);
  });
}

function messageIn(body: unknown): string | undefined {
  if (typeof body === 'string') return body.trim() || undefined;
  if (typeof body !== 'object' || body === null) return undefined;
  const { error, errors, message, detail, msg } = asFields(body);
  const [said] = [message, error, errors, detail, msg, ...asList(body)].flatMap(
    (part) => messageIn(part) ?? [],
  );
  return said;
}
