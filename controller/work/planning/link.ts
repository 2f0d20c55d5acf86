import { issuesOfWish, shortName } from '../../domain/proposal/closings';

export function linkLine(issue: string): string {
  return `**Issue:** ${issue}`;
}

/** The wish with its issue where a pull request will find it: under the title or, if that is in code or a comment, first. */
export function withLink(wish: string, issue: string): string {
  const isLinked = (text: string): boolean => issuesOfWish(text).closes.includes(issue);
  const underTitle = wish.replace(/^# .*$/m, (title) => `${title}\n\n${linkLine(issue)}`);
  return [wish, underTitle].find(isLinked) ?? `${linkLine(issue)}\n\n${wish}`;
}

/** What else a pull request for this wish would close. */
export function otherClosings(wish: string, issue: string | null): string[] {
  const repository = issue?.split('/').slice(3, 5).join('/') ?? '';
  const own = issue && shortName(issue, repository);
  return [...new Set(issuesOfWish(wish).closes)].filter((other) => shortName(other, repository) !== own);
}
