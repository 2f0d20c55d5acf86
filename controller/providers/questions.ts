import type { Question } from '../domain/dialog-subject';
import { asFields, asList, asText } from '../domain/log-format';
import type { HookPayload } from './hook-payload';

/** The questions in a call of either provider. Codex's that do not block have a `title`, and bare labels. */
export function questionsOf({ tool_input: input }: HookPayload, ownWords: string): Question[] {
  return asList(input?.questions)
    .map(asFields)
    .map(({ question, title, header, options, multiSelect }, index, all) => ({
      type: 'question',
      text: asText(question) || asText(title),
      header: asText(header),
      options: asList(options).map((option) => ({
        label: asText(option) || asText(asFields(option).label),
        description: [asFields(option).description, asFields(option).preview]
          .map(asText)
          .filter(Boolean)
          .join('\n'),
      })),
      takesSeveral: multiSelect === true,
      ownWords,
      number: index + 1,
      count: all.length,
    }));
}
