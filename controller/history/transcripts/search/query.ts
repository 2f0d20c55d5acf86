import type { EntityManager } from 'typeorm';
import { wordsOf } from './words';

/** Shorter beginnings match so much that they find nothing in particular, and slowly. */
const MIN_BEGINNING = 3;
/**
 * Endings that Postgres takes off before it stores a word. `configuration` is stored as `configur`, so `configura`
 * only finds it once it is completed.
 */
const ENDINGS =
  `ability able ably al ality alize ally ance ancy ant ate ated ately ating ation ational ative ator ed
  ement ence ency ent ently er ful fully fulness ibility ible ic ical ically icate ication ied ies iful ily iness ing
  ingly ion ional ism ity ive ively iveness ivity ization ize ized izer izing less ly ment ness ous ously ousness
  ying`.split(/\s+/);

/** Each is the text of a `tsquery`. */
export interface Query {
  /** The words in any of their forms. */
  whole: string;
  /** Also longer words that begin with them. */
  wide: string;
}

interface Term {
  /** They must stay together, as the parts of a path do. */
  words: string;
  isNegated: boolean;
  /** It follows an `or`. */
  isAlternative: boolean;
  /** The last word, unless it has to be whole. */
  beginning: string;
}

/** Reads words, "phrases", `or` and `-word`. */
export async function parseQuery(db: EntityManager, typed: string): Promise<Query> {
  const terms = termsOf(typed);
  const rows = await db.query<{ phrase: string; stems: string[] }[]>(
    `SELECT phraseto_tsquery('english', words)::text AS phrase,
       CASE WHEN to_tsvector('english', beginning) = '' THEN '{}'
         ELSE tsvector_to_array(to_tsvector('english', completions)) END AS stems
     FROM ROWS FROM (json_to_recordset($1) AS (words text, beginning text, completions text)) WITH ORDINALITY
     ORDER BY ordinality`,
    [JSON.stringify(terms.map((term) => ({ ...term, completions: completionsOf(term.beginning) })))],
  );
  const query = { whole: '', wide: '' };
  for (const [at, { isNegated, isAlternative, beginning }] of terms.entries()) {
    const { phrase = '', stems = [] } = rows[at] ?? {};
    if (phrase === '') continue;
    const operator = `${query.whole && (isAlternative ? ' | ' : ' & ')}${isNegated ? '!' : ''}`;
    // Words hold only letters and digits, so they need no escapes.
    const forms = [
      `'${beginning}':*`,
      ...stems.flatMap((stem) => (stem.startsWith(beginning) ? [] : `'${stem}'`)),
    ];
    query.whole += `${operator}(${phrase})`;
    query.wide += `${operator}(${stems.length > 0 ? phrase.replace(/'[^']*'$/, `(${forms.join(' | ')})`) : phrase})`;
  }
  return query;
}

function termsOf(typed: string): Term[] {
  const pieces = typed.match(/-?"[^"]*"?|\S+/g) ?? [];
  const isOr = (piece = ''): boolean => piece.toLowerCase() === 'or';
  return pieces.flatMap((piece, at) => {
    if (isOr(piece)) return [];
    const words = wordsOf(piece).trim();
    const last = words.split(' ').at(-1) ?? '';
    // `--force` is a flag to look for, not a word to leave out.
    const isNegated = /^-[^-]/.test(piece);
    const isWhole = isNegated || piece.startsWith('"') || last.length < MIN_BEGINNING;
    return { words, isNegated, isAlternative: isOr(pieces[at - 1]), beginning: isWhole ? '' : last };
  });
}

/** The word, and what it would be if it broke off before or inside an ending. */
function completionsOf(beginning: string): string {
  const rests = ENDINGS.flatMap((ending) =>
    Array.from(ending).flatMap((_, cut) =>
      beginning.endsWith(ending.slice(0, cut)) ? ending.slice(cut) : [],
    ),
  );
  return ['', ...rests].map((rest) => beginning + rest).join(' ');
}
