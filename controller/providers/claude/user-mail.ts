import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Agent } from '../../entities/agent';
import { replaceFileQuickly } from '../../support/files';
import type { SideChannel } from '../provider';
import { fitsInbox, writeToInbox } from './inbox';

/** Outside the plugin's folder, where a change would make Claude Code load the plugin again. */
function placesIn(folder: string, { launch }: Agent): { mail: string; pasted: string; refusals: string } {
  return {
    // The user's mail that is on its way. Any process can write to the inbox socket, so this file is the proof.
    mail: path.join(folder, `user-mail/${launch}.txt`),
    // The last mail that was pasted with images, as it was written.
    pasted: path.join(folder, `user-mail/${launch}-pasted.txt`),
    // It gets a file for each mail that Claude Code did not take from the mod, named by that mail's prefix.
    refusals: path.join(folder, `user-mail/${launch}-refused`),
  };
}

export function inboxChannel(socketPath: string, folder: string, agent: Agent): SideChannel {
  const { mail, pasted, refusals } = placesIn(folder, agent);
  const refusalOf = (text: string): string => path.join(refusals, prefixOf(text).replace(/\W/g, '_'));
  return {
    send: (text) => writeToInbox(socketPath, text),
    sendAsUsers(text) {
      replaceFileQuickly(mail, text);
      const pointer = `${prefixOf(text)} It is too long to show here. Read it in ${mail}.`;
      return writeToInbox(socketPath, fitsInbox(text) ? text : pointer);
    },
    keepTabs: (text) => replaceFileQuickly(pasted, text),
    hasRefused: (text) => existsSync(refusalOf(text)),
    forgetRefusal: (text) => rmSync(refusalOf(text), { force: true }),
  };
}

function prefixOf(text: string): string {
  return text.slice(0, text.indexOf(']') + 1);
}

/**
 * The source of a mod, which runs inside Claude Code. It takes the user's mail out of the inbox, where the model would be told that
 * a peer wrote it, and submits it as the user's words. Where mods are off, the mail stays in the inbox.
 *
 * After an interruption, Claude Code refuses a mod's prompts until something is typed. Genie then pastes the mail,
 * and the mod puts back the tabs that the paste has turned into spaces. So it does for mail with images, which is always pasted.
 */
export function userMailMod(folder: string, agent: Agent): string {
  const { mail, pasted, refusals } = placesIn(folder, agent);
  return String.raw`const MAIL = ${JSON.stringify(mail)};
const PASTED = ${JSON.stringify(pasted)};
const REFUSALS = ${JSON.stringify(refusals)};
const squash = (text) => text.replace(/<\/?pasted_content[^>]*>|\s/g, '');
const withTabs = new Map();

export function register(on) {
  on('session.receive', async ($, event, next) => {
    const text = await $.fs.read(MAIL).catch(() => '');
    const prefix = text.slice(0, text.indexOf(']') + 1);
    if (prefix === '' || event.agentId !== undefined || !event.text.startsWith(prefix)) return next(event);
    await $.fs.write(MAIL, '');
    void $.prompt.submit({ text, asUser: true, wait: false }).then(async ({ drop }) => {
      if (drop === undefined) return;
      if (text.includes('\t')) withTabs.set(squash(text), text);
      await $.fs.write(REFUSALS + '/' + prefix.replace(/\W/g, '_'), drop);
    });
    return { consumed: 'Submitted as the words of the user.' };
  });

  on('prompt.submit', { text: /\[genie mail / }, async ($, event, next) => {
    const labels = /(\[Image #\d+\]\s*)+$/.exec(event.text)?.[0];
    const written = labels && (await $.fs.read(PASTED).catch(() => ''));
    if (written && squash(written + labels) === squash(event.text)) return next({ ...event, text: written + ' ' + labels });
    const text = withTabs.get(squash(event.text));
    return next(text === undefined ? event : { ...event, text });
  });
}
`;
}
