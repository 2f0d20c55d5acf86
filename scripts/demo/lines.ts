// What the scripted model answers. Everything that follows from it really happens.
import { gate, say, shell, tool, type Model, type ModelRequest } from '../../test/rig';

export const TEAM = 'fair-split';
export const REQUEST = 'Splitting 100 three ways loses a cent. Get it fixed.';
export const TASK = 'Make the shares add up, then commit.';
export const REVIEW = 'Review the last commit and tell the lead.';
export const VERDICT = 'Reviewed: the shares add up. Ship it.';
export const RECALL = 'Who did I say pays the extra cent?';

const CHOICES = ['The first people in the list', 'The last people in the list'];
const QUESTION = {
  header: 'Rounding',
  question: 'Who pays the cents that are left over?',
  multiSelect: false,
  options: [
    { label: CHOICES[0], description: '33.34, 33.33, 33.33' },
    { label: CHOICES[1], description: '33.33, 33.33, 33.34' },
  ],
};

/** Reads the user's answer out of the conversation, so it is known only if the conversation is intact. */
export function choiceIn({ toolResults }: ModelRequest): string | undefined {
  return CHOICES.find((choice) => toolResults.some(({ text }) => text.includes(choice)));
}

function fix(request: ModelRequest) {
  const paysMore = choiceIn(request) === CHOICES[0] ? 'i < left' : 'i >= people - left';
  return tool('Edit', {
    file_path: 'split.mjs',
    old_string: '  return Array.from({ length: people }, () => share);',
    new_string: `  const left = cents % people;\n  return Array.from({ length: people }, (_, i) => share + (${paysMore} ? 1 : 0));`,
  });
}

/** Returns the gate that keeps the engineer mid-turn, just before its edit. */
export function scriptModel(model: Model) {
  const beforeEdit = gate(fix);
  model.on(() => true, say('I am a scripted model, and the demo gave me no line for that.'));
  model.on(REQUEST, shell(`genie spawn engineer "${TASK}" --team ${TEAM}`), say('An engineer is on it.'));
  model.on(
    TASK,
    shell('node check.mjs'),
    tool('AskUserQuestion', { questions: [QUESTION] }),
    tool('Read', { file_path: 'split.mjs' }),
    beforeEdit,
    shell('node check.mjs'),
    shell('git commit -qam "Share out the cents that are left over"'),
    say('The shares now add up, and the fix is committed.'),
  );
  model.on(
    REVIEW,
    shell('git show --format=%s --unified=1'),
    shell('node cli.mjs 100 3'),
    shell(`genie send "${VERDICT}"`),
    say('The fix is right, and the lead knows.'),
  );
  model.on(VERDICT, say(`The fix is reviewed, on team/${TEAM}.`));
  model.on(RECALL, (request) => say(`You said: ${choiceIn(request) ?? 'nothing that I remember'}.`));
  return beforeEdit;
}
