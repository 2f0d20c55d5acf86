const FENCE = /^[ \t>]*(`{3,}|~{3,})[^]*?^[ \t>]*\1/gm;
const FORBIDS = /\b(not|never|without|unchanged|untouched|leave)\b|n['’]t\b/i;
const PASSES = /\b(pass(es|ing)?|succeeds?|green|fail(s|ing)?)\b/i;
const RUNS = /(?<![\w-])(exits?|run(s|ning)?|verif\w+|validat\w+|check\w*|tests?)\b/i;
/** `CHANGES`, `PLACES` and `CALLS` match the words just before a name. */
const CHANGES =
  /\b(fix|change|edit|update|regenerate|modify|rewrite|extend|create|add|implement)( the| an?)?[\s`*./]*$/i;
const PLACES = /\b(in|to)( the)?[\s`*./]*$/i;
const CALLS = /(\b(sh|bash|node|python3?) |\.\/)$/;
const COMPARES =
  /\b(match\w*|equals?|same|identical|expect\w*|compar\w+|agrees?|prints?|outputs?|produces?)\b/i;
const RENEWS = /\b(change|update|regenerate|refresh)( the)? (expect|golden|snapshot|checksum)/i;

/** What an assignment says, apart from its checks. */
export class Prose {
  private readonly sentences: string[];

  constructor(assignment: string, checks: string[]) {
    const commands = new Set(checks.flatMap((check) => check.split('\n')).map((line) => line.trim()));
    const bare = (line: string): string => line.replace(/^[\s>*+-]*(\d+\. |\[.\] )?|`/g, '').trim();
    this.sentences = assignment
      .replace(FENCE, '')
      .split('\n')
      .filter((line) => !commands.has(bare(line)))
      .flatMap((line) => line.split(/(?<=[.;!?])\s/));
  }

  /** Whether the assignment names this file as one to change, rather than as what the output has to match. */
  asksToExpectOtherwise(name: string): boolean {
    return this.asksToChange(name, true);
  }

  /** Whether the assignment names this as a thing to change, rather than as one to run or to leave alone. */
  asksToChange(name: string, isExpectation = false): boolean {
    const escaped = name.replace(/[^\w ]/g, '\\$&').replaceAll(' ', '`? ');
    const mention = new RegExp(`(?<![\\w-])(?:[\\w-]+/)*${escaped}(?![\\w-])`, 'i');
    return this.sentences.some((sentence) => {
      const [lead = '', ...rest] = sentence.split(mention);
      if (rest.length === 0 || FORBIDS.test(lead)) return false;
      const others = `${lead} ${rest.join(' ')}`;
      if (CHANGES.test(lead)) return true;
      if (isExpectation && COMPARES.test(others)) return RENEWS.test(lead);
      if (PASSES.test(others) || CALLS.test(lead)) return false;
      return PLACES.test(lead) || !(RUNS.test(others) || FORBIDS.test(others));
    });
  }
}
