#!/usr/bin/env node
// Sends genie's notifications to a Telegram chat, and answers approvals from its buttons.
//
//   node telegram.mjs send <config.json>     as notify.command
//   node telegram.mjs listen <config.json>   left running, to take the answers
//
// The config is {"token": "<the bot's token>", "userId": <your Telegram user id>}.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';

/** Telegram takes 4096 characters in a message. */
const MAX_COMMAND_LENGTH = 3400;
const POLL_SECONDS = 50;
const ANSWER = /^(allow|deny):([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;

const [mode, file] = process.argv.slice(2);
if (!file || !['send', 'listen'].includes(mode)) fail('Usage: telegram.mjs send|listen <config.json>');
const { token, userId, api = 'https://api.telegram.org' } = JSON.parse(readFileSync(file, 'utf8'));
if (typeof token !== 'string' || !Number.isInteger(userId) || userId <= 0)
  fail(`${file} needs "token", and your own numeric "userId". A group's id will not do.`);

await (mode === 'send' ? send(await json(process.stdin)) : listen());

async function send({ text, workspace, teamName, approvalId, command, approval }) {
  if (!approvalId) return say(text);
  const isCut = command.length > MAX_COMMAND_LENGTH;
  const who = [teamName, approval.agent_name].filter(Boolean).join('/');
  const lines = [
    `${who} asks for ${approval.tool_name} in ${workspace}`.replace(/\s+/g, ' ').slice(0, 400),
    `Approval ${approvalId}`,
    isCut &&
      `CUT: this is only the start, so you can't allow it here. See: genie approval show ${approvalId}`,
    `\n${command.slice(0, MAX_COMMAND_LENGTH)}`,
  ];
  const buttons = [
    ...(isCut ? [] : [{ text: 'Allow', callback_data: `allow:${approvalId}` }]),
    { text: 'Deny', callback_data: `deny:${approvalId}` },
  ];
  await say(lines.filter(Boolean).join('\n').toWellFormed(), {
    reply_markup: { inline_keyboard: [buttons] },
  });
}

async function listen() {
  for (let offset = 0; ;) {
    try {
      const updates = await call('getUpdates', {
        offset,
        timeout: POLL_SECONDS,
        allowed_updates: ['callback_query'],
      });
      for (const { update_id: id, callback_query: press } of updates) {
        offset = id + 1;
        // Anyone can talk to a bot. Telegram vouches for who pressed the button.
        if (press?.from?.id === userId) await answer(press);
      }
    } catch (error) {
      console.error(error.message);
      await pause(5000);
    }
  }
}

async function answer({ id, data }) {
  const [, decision, approvalId] = ANSWER.exec(data) ?? [];
  if (!decision) return;
  // No shell is involved, and nothing of the request is among the arguments.
  const args = ['approval', 'resolve', approvalId, '--decision', decision, '--by', 'telegram'];
  const outcome = await promisify(execFile)('genie', args).then(
    ({ stdout }) => stdout,
    (error) => error.stderr || error.message,
  );
  await say(outcome);
  await call('answerCallbackQuery', { callback_query_id: id });
}

/** Without a parse mode, text stays text. Without previews, Telegram fetches no address that a command holds. */
function say(text, more) {
  return call('sendMessage', { chat_id: userId, text, link_preview_options: { is_disabled: true }, ...more });
}

async function call(method, params) {
  const response = await fetch(`${api}/bot${token}/${method}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(params),
    signal: AbortSignal.timeout(((params.timeout ?? 0) + 20) * 1000),
  });
  const { ok, result, description } = await response.json();
  if (!ok) throw new Error(`Telegram refused ${method}: ${description}`);
  return result;
}

function fail(message) {
  console.error(message);
  process.exit(2);
}
