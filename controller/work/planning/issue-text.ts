// An issue as a planner gets it. Anybody may have written it.
import { plural, quoted, revealed } from '../../../protocol/text';
import { withoutComments } from '../../domain/proposal/markdown';

const MAX_BODY_LENGTH = 30_000;
const MAX_COMMENT_LENGTH = 5000;
const MAX_DISCUSSION_LENGTH = 30_000;
/** As in `[//]: # (text)`, which GitHub hides like a comment. */
const EMPTY_DEFINITION = /^ {0,3}\[[^\]\n]*]:[ \t]*(?:#|<>)(?:[ \t].*)?$/gm;

interface Post {
  author: string;
  /** GitHub's word for how its author stands to the repository. */
  standing: string;
  body: string;
}

export interface Issue {
  url: string;
  title: string;
  isOpen: boolean;
  opening: Post;
  /** The earliest of `commentCount`. */
  comments: Post[];
  commentCount: number;
}

/** Each post has a fence of its own, so that none can pass for another person's, or for genie's words. */
export function issueText({ title, opening, comments, commentCount }: Issue): string {
  const shown: string[] = [];
  let room = MAX_DISCUSSION_LENGTH;
  for (const comment of comments) {
    const text = `A comment by ${authorOf(comment)}:\n${fenced(comment.body, MAX_COMMENT_LENGTH)}`;
    room -= text.length;
    if (room >= 0) shown.push(text);
  }
  const left = commentCount - shown.length;
  return [
    `Its title:\n${fenced(title, MAX_COMMENT_LENGTH)}`,
    `Its text, by ${authorOf(opening)}:\n${fenced(opening.body, MAX_BODY_LENGTH)}`,
    ...shown,
    ...(left > 0 ? [`For lack of room, this leaves out ${plural(left, 'later comment')}.`] : []),
  ].join('\n\n');
}

function authorOf({ author, standing }: Post): string {
  return `${author} (${/^(OWNER|MEMBER|COLLABORATOR)$/.test(standing) ? 'a maintainer' : 'no maintainer'})`;
}

/** The person who chose the issue saw it on GitHub, so what is hidden there is left out or made visible. */
function fenced(markdown: string, limit: number): string {
  const seen = withoutComments(markdown.replace(/\r\n?/g, '\n')).replace(EMPTY_DEFINITION, '');
  // Claude Code would attach the file that follows an `@`, without any call that genie could refuse.
  const text = revealed(seen.trim()).replace(/(?<![\w\\])@/g, '\\@');
  const cut = `${text.slice(0, limit).replace(/\p{Cs}$/u, '')}\n[${plural(text.length - limit, 'more character')} left out]`;
  return quoted(text.length > limit ? cut : text, 'text');
}
