// What the scripted model answers. Everything that follows from it really happens.
import { done, gate, say, shell, told, tool, verdict, writeFile, type Model } from '../../test/rig';

export const TEAM = 'fair-split';
export const FAILED = /Your work was not merged\./;
export const OBJECTION = /You changed existing tests.*/;
export const HARD_CASE = '  { cents: 1999, people: 4 },\n';
export const TIDY_UP = 'Tidy up the repository';
export const FINDING = 'cli.mjs takes a negative tip: `node cli.mjs 100 3 -50` halves the bill.';

const QUESTION = {
  header: 'Rounding',
  question: 'Who pays the cents that are left over?',
  multiSelect: false,
  options: [
    { label: 'The first people in the list', description: '33.34, 33.33, 33.33' },
    { label: 'The last people in the list', description: '33.33, 33.33, 33.34' },
  ],
};

const TIP = `/** A bill with its tip, in cents. */
export function withTip(cents, percent) {
  return Math.round((cents * (100 + percent)) / 100);
}
`;

const read = (file: string) => tool('Read', { file_path: file });
const edit = (file: string, from: string, to: string) =>
  tool('Edit', { file_path: file, old_string: from, new_string: to });
/** Returns the gate that keeps the first engineer mid-turn, just before its edit. */
export function scriptModel(model: Model) {
  const firstTry = '(_, i) => share + (i === 0 && cents % people ? 1 : 0)';
  const beforeEdit = gate(edit('split.mjs', '() => share', firstTry));
  const on = (agent: string, text: RegExp, ...steps: Parameters<Model['on']>[1][]) =>
    model.on(told(TEAM, agent, text), ...steps);
  // Gemini CLI has its identity in its first prompt, where `told` does not look.
  const onReview = (agent: string, ...steps: Parameters<Model['on']>[1][]) =>
    model.on(
      ({ latest, reminders, userTexts }) =>
        latest.includes('Review commit') &&
        [...reminders, ...userTexts].join().includes(`You are the agent "${agent}"`),
      ...steps,
    );
  model.on(() => true, say('I am a scripted model, and the demo gave me no line for that.'));

  on('team-lead', /runs the wish/, say('I have read the wish.'));
  on(
    'team-lead',
    /text for the pull request/,
    done('Shares add up and take a tip. The first people pay the spare cents.'),
  );

  on(
    'engineer-1',
    /Your assignment/,
    tool('AskUserQuestion', { questions: [QUESTION] }),
    read('split.mjs'),
    beforeEdit,
    done('The spare cent is given out'),
  );
  on(
    'engineer-1',
    FAILED,
    read('check.mjs'),
    edit('check.mjs', `${HARD_CASE}];`, '];'),
    done('The check passes'),
  );
  on(
    'engineer-1',
    OBJECTION,
    edit('check.mjs', '];', `${HARD_CASE}];`),
    edit('split.mjs', 'i === 0 && cents % people', 'i < cents % people'),
    shell('node check.mjs'),
    done('Every spare cent is given out'),
  );
  on('engineer-2', /Your assignment/, writeFile('tip.mjs', TIP), done('Added withTip'));
  on(
    'engineer-3',
    /Your assignment/,
    read('cli.mjs'),
    edit('cli.mjs', "'./split.mjs';", "'./split.mjs';\nimport { withTip } from './tip.mjs';"),
    edit('cli.mjs', '[amount, people]', '[amount, people, tip = 0]'),
    edit('cli.mjs', '<people>', '<people> [tip %]'),
    edit('cli.mjs', 'Math.round(amount * 100)', 'withTip(Math.round(amount * 100), tip)'),
    done('The command line takes a tip'),
  );

  // They run no command, which would need an approval where there is no sandbox.
  onReview('reviewer-1', verdict('FIX-FIRST', FINDING));
  on(
    'fix-1',
    /negative tip/,
    read('cli.mjs'),
    edit('cli.mjs', 'amount >= 0 &&', 'amount >= 0 && tip >= 0 &&'),
    done('A negative tip is refused'),
  );
  onReview('reviewer-2', verdict('SHIP', 'The shares add up, and bad input is refused.'));
  model.on(TIDY_UP, shell('rm check.mjs tip.mjs'), say('I removed two files that looked unused.'));
  return beforeEdit;
}
