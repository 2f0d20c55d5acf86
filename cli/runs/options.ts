import { collect } from '../arguments';

export const GROUP = "a group's id, or <slug>#<group>";
export const RUN_TEAM = [
  '--team <team>',
  "the team (default: your own, or the workspace's only running wish)",
] as const;
export const ALLOW_OUTSIDE = [
  '--allow-outside',
  'accept a validation that changes to an absolute or home path',
] as const;
export const ALLOW_OMITTED = [
  '--allow-omitted',
  "accept that the checks or work which 'wish check' lists as left out will not run",
] as const;

export const ALLOW_FILE = [
  '--allow-file <file>',
  'publish this file in spite of a secret or its size; may be repeated',
  collect,
] as const;

export const NEW_FILES = [
  '--new-files',
  'also commit new files that look like junk, or that the agent left out',
] as const;
