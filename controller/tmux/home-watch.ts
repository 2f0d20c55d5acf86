import { shellQuote } from '../../protocol/text';
import { quote } from './quoting';

const LOOK_SECONDS = 2;
/** More than one, so that a controller gets to end the agents first, with all that they have started. */
const MISSES = 3;

/**
 * A line of configuration that ends the server, and so its agents, once its home is deleted or moved. Nothing else
 * could: the socket and the server's record go with the home, and no controller need be running.
 */
export function homeWatch(homeIdFile: string): string {
  const script = [
    'exec >/dev/null 2>&1',
    `file=${shellQuote(homeIdFile)} own= misses=0`,
    'read -r own <"$file"',
    `while [ -n "$own" ] && sleep ${LOOK_SECONDS} && kill -0 $PPID`,
    'do now=',
    'read -r now <"$file"',
    '[ "$now" = "$own" ] && misses=0 || misses=$((misses + 1))',
    `[ $misses -lt ${MISSES} ] || kill $PPID`,
    'done',
    'exit 0',
  ];
  // tmux expands formats in the command.
  return `run-shell -b ${quote(script.join('; ').replaceAll('#', '##'))}\n`;
}
