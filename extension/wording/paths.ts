const NAME = String.raw`[\p{L}\p{N}_@+.-]+`;
const POSITION = String.raw`(?::\d+(?::\d+)?|#L\d+)?`;
const EXTENSION = String.raw`\.[A-Za-z][A-Za-z\d]{0,7}`;
/** In prose only a folder and an extension tell a path from "and/or" or "e.g.". */
const IN_PROSE = new RegExp(
  String.raw`(?<![^\s("'\[])((?:~?/)?(?:${NAME}/)+${NAME}${EXTENSION}${POSITION})(?![\p{L}\p{N}/])`,
  'u',
);
const ALONE = new RegExp(String.raw`^(?:~?/)?(?:${NAME}/)+${NAME}${EXTENSION}${POSITION}$`, 'u');
/** Without a folder, `user.name` is more often code than a file. */
const BARE_FILE = new RegExp(
  String.raw`^${NAME}\.(?:[cm]?[jt]sx?|json|md|py|rs|go|java|rb|sh|sql|css|html|toml|ya?ml|txt)${POSITION}$`,
  'u',
);

export function isPath(text: string): boolean {
  return text.length < 1024 && (ALONE.test(text) || BARE_FILE.test(text));
}

/** The odd parts are paths. */
export function splitAtPaths(prose: string): string[] {
  return prose.split(IN_PROSE);
}

export function relativeTo(folder: string | undefined, file: string): string {
  return folder !== undefined && file.startsWith(`${folder}/`) ? file.slice(folder.length + 1) : file;
}
