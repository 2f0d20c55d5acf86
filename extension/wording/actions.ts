// The controller words a remedy once, as a CLI command. Here each gets the name of what does the same in the editor.

const palette = (title: string): string => `"Genie: ${title}"`;

/** By a command's start, and a flag where that changes what it does. The first that fits counts. */
const ACTIONS: [command: RegExp, action: string][] = [
  [/^adopt\b/, palette('Adopt Conversation')],
  [/^answer\b/, palette('Answer')],
  [/^approval (list|resolve)\b/, palette('Show Approvals')],
  [/^attach\b/, palette('Open Terminal')],
  [/^budget\b/, palette('Set Budget')],
  [/^chat\b/, palette('Show Chat')],
  [/^(checkpoints|rewind)\b/, palette('Rewind')],
  [/^clean\b/, palette('Clean Up Merged Teams and Trash')],
  [/^controller logs\b/, palette('Show Controller Log')],
  [/^controller restart\b/, palette('Restart Controller')],
  [/^controller start\b/, palette('Start Controller')],
  [/^controller stop\b/, palette('Stop Controller')],
  [/^db (backup|export|import|move)\b/, palette('Manage Database')],
  [/^db restore$/, palette('Restore Last Backup')],
  [/^diff\b/, palette('Review Changes')],
  [/^doctor\b/, palette('Run Doctor')],
  [/^fork\b/, palette('Fork')],
  [/^hosts\b/, palette('Show Hosts')],
  [/^inbox\b/, palette('Read Mail')],
  [/^interrupt\b/, palette('Interrupt')],
  [/^(ls|team ls)\b/, 'the Teams view'],
  [/^read\b.* --screen\b/, palette('Show Last Screen')],
  [/^(read|sessions read)\b/, palette('Open Transcript')],
  [/^rescue (ls|restore)\b/, palette('Restore Worktree from Trash')],
  [/^reset\b/, palette('Reset Group')],
  [/^resume\b.* --(model|permission-mode)\b/, palette('Resume With')],
  [/^resume\b/, palette('Resume Agent')],
  [/^rules (allowed|remove)\b/, palette('Remove Allow Rules')],
  [/^rules (list|lift)\b/, palette('Lift Deny Rules')],
  [/^search\b/, palette('Search Transcripts')],
  [/^send\b/, palette('Send Message')],
  [/^spawn\b/, palette('New Agent')],
  [/^status\b/, palette('Open Team')],
  [/^stop\b/, palette('Stop Agent')],
  [/^team merge\b.* --squash\b/, `Squash in ${palette('Merge Team')}`],
  [/^team merge\b/, palette('Merge Team')],
  [/^team (continue|pr)\b.* --allow-file\b/, palette('Let a File Through')],
  [/^team continue\b.* --open\b/, palette('Open Sandbox and Check Again')],
  [/^team continue\b.* --skip\b/, palette('Skip Group')],
  [/^team continue\b/, palette('Continue Team')],
  [/^team create\b.* --wish\b/, palette('Run Wish')],
  [/^team create\b/, palette('New Team')],
  [/^team disband\b/, palette('Disband Team')],
  [/^team done\b.* --message\b/, palette('Merge Team')],
  [/^team done\b/, palette('Mark Team Done')],
  [/^team pr\b/, palette('Open Pull Request')],
  [/^team revise\b/, palette('Revise Team')],
  [/^trust --no-setup\b/, `Trust Without Set-up in ${palette('Trust Repository')}`],
  [/^trust --revoke\b/, palette('Revoke Repository Trust')],
  [/^trust\b/, palette('Trust Repository')],
  [/^wish ls\b/, 'the Wishes view'],
  [/^wish new\b/, palette('New Wish')],
  [/^work\b/, palette('Start Group')],
];

/** Fenced output is matched only to be passed over. */
const FENCED = /^(?<fence>`{3,}).*$[^]*?(?:^\k<fence>$|(?![^]))/;
/** In quotes for people, or in backticks for agents. */
const QUOTED = /(?<![\w`])(?<quote>['`])genie (?<quoted>[a-z].*?)\k<quote>(?!\w)/;
/** To the end of its line, where its own arguments have quotes. */
const TRAILING = /(?<=\b(?:run|with)): genie (?<trailing>[a-z].*)$/;
/** The flags that genie's sentences name in brackets, after words that stand without them. */
const FLAG = / \(--(?:branch|force|no-sandbox|sandbox|skill|team|(?:provider|skip) [^\s()]+)\)/;
const MENTION = new RegExp([FENCED, QUOTED, TRAILING, FLAG].map(({ source }) => source).join('|'), 'gm');

/** Only for genie's own sentences: never for a request, a prompt or anyone's message. */
export function inEditorWords(text: string): string {
  if (!text.includes('genie ') && !text.includes('(--')) return text;
  let result = '';
  let end = 0;
  for (const { 0: mention, index, groups = {} } of text.matchAll(MENTION)) {
    result += text.slice(end, index);
    const words = wordsFor(mention, groups);
    const opensSentence = /(^|[.?] |\n)$/.test(result.slice(-2));
    result += opensSentence ? words.charAt(0).toUpperCase() + words.slice(1) : words;
    end = index + mention.length;
  }
  return result + text.slice(end);
}

function wordsFor(
  mention: string,
  { fence, quote, quoted, trailing }: Record<string, string | undefined>,
): string {
  if (fence !== undefined) return mention;
  const command = quoted ?? trailing;
  if (command === undefined) return '';
  const [, action] = ACTIONS.find(([start]) => start.test(command)) ?? [];
  if (action === undefined) return quote === "'" ? `${mention} in a terminal` : mention;
  return trailing === undefined ? action : ` ${action}.`;
}
