import { visible } from '../../../protocol/text';
import type { Convention, Prefix, SubjectCase } from './convention';

const MAX_NAMED = 30;
const CASES: Record<SubjectCase, string> = {
  'upper-first': 'starts with a capital',
  'lower-first': 'starts in lower case',
  lower: 'is all in lower case',
  upper: 'is all in capitals',
};

/** The convention in a few sentences, for whoever is to write a message. */
export function describeConvention(convention: Convention): string {
  const { prefix, subjectCase, hasFullStop, maxHeader, maxSubject, maxLine, needsBody, signsOff } =
    convention;
  const length = maxSubject < maxHeader ? `, the subject at most ${maxSubject}` : '';
  const sentences = [
    describePrefix(prefix),
    `The subject ${CASES[subjectCase]} and has ${hasFullStop ? 'a' : 'no'} full stop.`,
    `The first line has at most ${maxHeader} characters${length}${maxLine === null ? '' : `, and any other at most ${maxLine}`}.`,
    needsBody && 'A body is required.',
    signsOff && 'Commits are signed off (git commit -s); genie does that for those that it makes.',
  ];
  return visible(sentences.filter(Boolean).join(' '));
}

function describePrefix(prefix: Prefix): string {
  const some = (names: string[]): string => names.slice(0, MAX_NAMED).join(', ');
  const form = (text: string, name: string): string => `Commits here start with ${name}: "${text}<subject>".`;
  switch (prefix.kind) {
    case 'none':
      return 'Commits here have a plain subject, with no prefix.';
    case 'ticket':
      return form(prefix.form.replace('%', `${prefix.keys[0] ?? ''}<number>`), "the work's ticket");
    case 'area':
      return `${form(prefix.form.replace('%', '<area>'), 'their area')} Areas: ${some(prefix.areas)}.`;
    case 'conventional': {
      const { types, scopes, isClosed, scope } = prefix;
      const isScoped = scope === 'required' || (scope !== 'forbidden' && scopes.length > 0);
      return [
        `Commits here are Conventional Commits: "<type>${isScoped ? '(<scope>)' : ''}: <subject>".`,
        `Types: ${some(types)}.`,
        isScoped &&
          `The scope is ${scope ?? 'optional'}${scopes.length > 0 ? `${isClosed ? ':' : ', such as'} ${some(scopes)}` : ''}.`,
      ]
        .filter(Boolean)
        .join(' ');
    }
  }
}
