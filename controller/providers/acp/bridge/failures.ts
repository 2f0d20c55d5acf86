import { messageOf } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import { asFields, asText } from '../../../domain/log-format';
import type { TurnFailure } from '../../../domain/provider-signals';

const AUTH_REQUIRED = -32000;

export function causeOf(error: unknown): string {
  const { details } = asFields(asFields(error).data);
  return oneLine([messageOf(error), asText(details)].filter(Boolean).join(': '), 1000);
}

export function needsSignIn(error: unknown): boolean {
  return asFields(error).code === AUTH_REQUIRED;
}

/** Agents give an HTTP status as the error's code, or somewhere in its words. */
export function failureOf(error: unknown, signIn: string): TurnFailure {
  const cause = causeOf(error);
  const signs = `${String(asFields(error).code)} ${cause}`;
  const isSignedOut =
    needsSignIn(error) || /\b401\b|unauthori[sz]ed|api key|not (logged|signed) in/i.test(signs);
  return {
    reason: /\b(402|429)\b|quota|(rate|usage) limit/i.test(signs) ? 'limit' : 'error',
    text: isSignedOut ? `${cause} ${signIn}` : cause,
    isPassing: /\b5\d\d\b|overloaded|ECONNRESET|fetch failed/i.test(signs),
    at: new Date().toISOString(),
  };
}

/** For an agent that would wait this long, without a word, before it tries again. */
export function failureOfWait(message: string, waitMs: number): TurnFailure {
  const text = `${oneLine(message, 1000).replace(/\.$/, '')}. Retry in ${Math.ceil(waitMs / 1000)}s.`;
  return { reason: 'limit', text, isPassing: false, at: new Date().toISOString() };
}

export function limitReset({ text, at }: TurnFailure): Date | null {
  const seconds = /retry (?:in|after) (\d+(?:\.\d+)?)s\b/i.exec(text)?.[1];
  return seconds === undefined ? null : new Date(Date.parse(at) + Number(seconds) * 1000);
}
