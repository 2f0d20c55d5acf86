/** A tool call in terms that all providers share, which is what rules are matched against. */
export interface ToolUse {
  tool: string;
  /** Its other possible names, where it can't be told where an MCP server's name ends and the tool's begins. */
  aliases?: string[];
  /** The kind of subagent that makes the call, if the agent does not make it itself. */
  subagent?: string;
  input: Record<string, unknown>;
  /** The shell command that it runs. */
  command?: string;
  /** Where that command starts. */
  cwd?: string | undefined;
  /** The files that it reads or edits, as absolute paths. */
  files?: { access: 'Read' | 'Edit'; paths: string[] };
}
