import path from 'node:path';
import { replaceFileQuickly } from '../../support/files';
import { fitsInbox, writeToInbox } from './inbox';

/** Outside the plugin's folder, where a change would make Claude Code load the plugin again. */
function fileIn(folder: string): string {
  return path.join(folder, 'user-mail.txt');
}

/** Any process can write to the inbox socket, so the proof that the user wrote it is a file in the agent's private folder. */
export function sendAsUsers(socketPath: string, folder: string, text: string): Promise<void> {
  const file = fileIn(folder);
  replaceFileQuickly(file, text);
  const pointer = `${text.slice(0, text.indexOf(']') + 1)} It is too long to show here. Read it in ${file}.`;
  return writeToInbox(socketPath, fitsInbox(text) ? text : pointer);
}

/**
 * The source of a mod, which runs inside Claude Code. It takes that mail out of the inbox, where the model
 * would be told that a peer wrote it, and submits it as the user's words. Where mods are off, the mail stays there.
 */
export function userMailMod(folder: string): string {
  return `const FILE = ${JSON.stringify(fileIn(folder))};

export function register(on) {
  on('session.receive', async ($, event, next) => {
    const text = await $.fs.read(FILE).catch(() => '');
    const prefix = text.slice(0, text.indexOf(']') + 1);
    if (prefix === '' || event.agentId !== undefined || !event.text.startsWith(prefix)) return next(event);
    await $.fs.write(FILE, '');
    void $.prompt.submit({ text, asUser: true, wait: false });
    return { consumed: 'Submitted as the words of the user.' };
  });
}
`;
}
