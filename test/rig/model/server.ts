import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { waitFor, type WaitOptions } from '../wait';
import { anthropic } from './anthropic';
import { chatCompletions } from './chat-completions';
import { gemini } from './gemini';
import { openai } from './openai';
import { matches, Scripts } from './scripts';
import { say } from './steps';
import type { Api, Match, ModelRequest, ResponseStream, Step, Usage } from './types';

const APIS: [RegExp, Api][] = [
  [/^\/v1\/messages$/, anthropic],
  [/^\/v1\/responses$/, openai],
  [/^\/v1beta\/models\/.+:streamGenerateContent$/, gemini],
  [/^\/opencode\/v1\/chat\/completions$/, chatCompletions('opencode', '$1_')],
  [/^\/copilot\/v1\/chat\/completions$/, chatCompletions('copilot', '$1-')],
];

/** All different, so that a mixed-up field shows in a total. */
const DEFAULT_USAGE: Usage = {
  inputTokens: 100,
  outputTokens: 20,
  cacheReadTokens: 300,
  cacheWriteTokens: 7,
};

export interface Model {
  url: string;
  /** The agents' requests, in order of arrival. */
  requests: ModelRequest[];
  sideRequests: ModelRequest[];
  /** Scripts every turn that matches, one step per request. The newest script wins; past its end comes `ok`. */
  on(match: Match, ...steps: Step[]): void;
  requestsFor(match: Match): ModelRequest[];
  /** The first request that matches, whether it came before or after this call. */
  waitForRequest(match: Match, options?: WaitOptions): Promise<ModelRequest>;
  /** The usage reported so far, side requests left out. */
  totals(match?: Match): Usage;
  /** Rejects if a script threw. */
  stop(): Promise<void>;
}

function sendJson(response: ServerResponse, status: number, body: object, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

function eventText(type: string | null, data: object | string): string {
  if (typeof data === 'string') return `data: ${data}\n\n`;
  if (type === null) return `data: ${JSON.stringify(data)}\n\n`;
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
}

async function play(api: Api, request: ModelRequest, step: Step, response: ServerResponse): Promise<void> {
  let stream: ResponseStream | undefined;
  const open = () => {
    if (stream) return stream;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return (stream = api.stream(request, (type, data) => response.write(eventText(type, data))));
  };
  while (typeof step === 'function' || 'hold' in step) {
    if ('preface' in step && step.preface) open().text(step.preface);
    step = await (typeof step === 'function' ? step(request) : step.hold(request));
    if (request.aborted) return;
  }
  if ('status' in step) {
    if (stream) return void response.destroy();
    const { headers, body } = api.error(step);
    return sendJson(response, step.status, body, headers);
  }
  if (step.text) open().text(step.text);
  for (const call of step.calls ?? []) open().call(call);
  request.usage = { ...DEFAULT_USAGE, ...step.usage, ...(api !== anthropic && { cacheWriteTokens: 0 }) };
  open().end(request.usage);
  response.end();
}

/**
 * Starts a scripted model on loopback that speaks every provider's streaming API.
 * With a `witness`, the requests go to it and are not kept: thousands would fill the memory.
 */
export async function startModel(witness?: (request: ModelRequest) => void): Promise<Model> {
  const scripts = new Scripts();
  const requests: ModelRequest[] = [];
  const sideRequests: ModelRequest[] = [];
  const errors: unknown[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = incoming.url?.split('?')[0] ?? '';
    const api = incoming.method === 'POST' && APIS.find(([pattern]) => pattern.test(route))?.[1];
    if (!api) return sendJson(response, 404, { error: { message: `${incoming.url} is not scripted` } });
    const body = await json(incoming);
    const arrivedAt = performance.timeOrigin + performance.now();
    const conversation = api.read(body, incoming);
    const latest = conversation.userTexts.at(-1) ?? '';
    const request = { ...conversation, provider: api.provider, latest, arrivedAt, body, aborted: false };
    response.on('close', () => (request.aborted = !response.writableEnded));
    if (!witness) (request.side ? sideRequests : requests).push(request);
    else if (!request.side) witness(request);
    await play(api, request, request.side ? say(api.sideText(body)) : scripts.next(request), response);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (incoming.complete) errors.push(error);
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, { error: { message: `The script threw: ${error}` } });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const requestsFor = (match: Match) => requests.filter((request) => matches(match, request));
  const explain = () =>
    ['The latest requests:', ...requests.slice(-10).map((r) => `${r.provider}: ${r.latest.slice(0, 200)}`)]
      .concat(errors.map((error) => `A script threw: ${error}`))
      .join('\n  ');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    sideRequests,
    on: (match, ...steps) => scripts.add(match, steps),
    requestsFor,
    waitForRequest: (match, options) =>
      waitFor(`a model request matching ${match}`, () => requestsFor(match)[0], { explain, ...options }),
    totals(match = () => true) {
      const reported = requestsFor(match).flatMap((request) => request.usage ?? []);
      const sum = (field: keyof Usage) => reported.reduce((total, usage) => total + usage[field], 0);
      return {
        inputTokens: sum('inputTokens'),
        outputTokens: sum('outputTokens'),
        cacheReadTokens: sum('cacheReadTokens'),
        cacheWriteTokens: sum('cacheWriteTokens'),
      };
    },
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
      if (errors.length) throw errors[0];
    },
  };
}
