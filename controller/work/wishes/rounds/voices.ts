// Whose words on a pull request are work for an agent, and whose go to the user.
import type { Author, Comment, PullRequestSnapshot, Review, Thread } from '../../../domain/pull-request';

const MARKER = /^<!-- genie:reply ([\w-]+) -->/;

type Talk = Pick<PullRequestSnapshot, 'threads' | 'reviews' | 'comments'>;

/** A thread with the comments that an agent may read. `fresh` are those that no round has had. */
export interface OpenThread {
  thread: Thread;
  comments: Comment[];
  fresh: Comment[];
}

export interface Voices {
  threads: OpenThread[];
  reviews: Review[];
  /** What no agent gets, and the user has not been told. */
  forUser: Comment[];
}

export interface Listening {
  /** The logins that are known to have write access. */
  writers: ReadonlySet<string>;
  bots: string[];
  handled: string[];
  told: string[];
}

export function markerFor(key: string): string {
  return `<!-- genie:reply ${key} -->`;
}

/** The key of one of genie's replies. Anybody can write the marker, and a quoted reply has it further down. */
export function replyKeyOf({ isOwn, body }: Pick<Comment, 'isOwn' | 'body'>): string | null {
  return (isOwn ? MARKER.exec(body)?.[1] : null) ?? null;
}

/** The people whose permission decides what happens next. */
export function loginsToAsk(talk: Talk, { handled, told }: Pick<Listening, 'handled' | 'told'>): string[] {
  const known = new Set([...handled, ...told]);
  const isNew = (comment: Comment): boolean => !known.has(comment.id) && replyKeyOf(comment) === null;
  const speakers = [
    ...openIn(talk).flatMap(({ comments }) => (comments.some(isNew) ? comments : [])),
    ...standingRequests(talk).filter(isNew),
  ];
  const people = speakers.filter(({ isOwn, author }) => !isOwn && !author.isBot && author.login !== 'ghost');
  return [...new Set(people.map(({ author }) => author.login))];
}

export function voicesIn(talk: Talk, { writers, bots, ...lists }: Listening): Voices {
  const [handled, told] = [new Set(lists.handled), new Set(lists.told)];
  const maySpeak = ({ isOwn, author }: Comment): boolean =>
    isOwn || (author.isBot ? isListed(author, bots) : writers.has(author.login));
  // A bot answers anybody, so a stranger could put words in its mouth, and it would thank genie without end.
  const prompted = new Set(
    openIn(talk).flatMap(({ comments }) => {
      const prompt = comments.findIndex((comment) => !maySpeak(comment) || replyKeyOf(comment) !== null);
      return prompt < 0 ? [] : comments.slice(prompt).filter(({ author }) => author.isBot);
    }),
  );
  const isTrusted = (comment: Comment): boolean => maySpeak(comment) && !prompted.has(comment);
  // What the user was handed stays theirs, also if its writer gains access later.
  const isWork = (comment: Comment): boolean =>
    isTrusted(comment) &&
    !comment.isDismissed &&
    !handled.has(comment.id) &&
    !told.has(comment.id) &&
    replyKeyOf(comment) === null;

  const threads = openIn(talk)
    .map((thread) => ({
      thread,
      comments: thread.comments.filter(isTrusted),
      fresh: thread.comments.filter(isWork),
    }))
    .filter(({ fresh }) => fresh.length > 0);
  const requests = standingRequests(talk);
  const reviews = requests.filter(isWork);
  // Bots fill the conversation with reports that ask for nothing.
  const remarks = [...talk.reviews.filter(({ verdict }) => verdict === 'commented'), ...talk.comments].filter(
    ({ author }) => !author.isBot,
  );
  const unheard = [...openIn(talk).flatMap(({ comments }) => comments), ...requests].filter(
    (comment) => !isTrusted(comment),
  );
  const forUser = [...unheard, ...remarks].filter(
    ({ id, isOwn, body }) => !isOwn && body.trim() !== '' && !told.has(id) && !handled.has(id),
  );
  return { threads, reviews, forUser };
}

function openIn({ threads }: Talk): Thread[] {
  return threads.filter(({ isResolved }) => !isResolved);
}

/** Each reviewer's latest verdict, if it requests changes in words of its own. A mere comment leaves it standing. */
function standingRequests({ reviews }: Talk): Review[] {
  const verdicts = reviews.filter(({ verdict }) => verdict !== 'commented');
  const latest = new Map(verdicts.map((review) => [review.author.login, review]));
  return [...latest.values()].filter(
    ({ verdict, body }) => verdict === 'changes-requested' && body.trim() !== '',
  );
}

function isListed({ login }: Author, bots: string[]): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/\[bot\]$/, '');
  return bots.some((bot) => plain(bot) === plain(login));
}
