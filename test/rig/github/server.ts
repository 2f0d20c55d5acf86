import { createHash } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { logOf } from './checks';
import { answerGraphql } from './graphql';
import { answerRest, errorReply, jsonReply } from './rest';
import { LOG_HOST } from './rest/checks';
import { Raw, type Schemas } from './rest/route';
import type { ApiRequest, Moment, Resource, Traffic } from './traffic';
import { clock, VIEWER, type World } from './world';

export function createApi(world: World, traffic: Traffic): Server {
  const resourceOf = ({ path }: ApiRequest): Resource => (path === '/graphql' ? 'graphql' : 'core');

  function limitOf(resource: Resource): Schemas['rate-limit'] {
    const { limit, used, reset } = traffic.quota(resource);
    return { limit, used, reset, remaining: Math.max(0, limit - used) };
  }

  function failure(request: ApiRequest, when: Moment): Raw | undefined {
    const found = traffic.failureFor(request, when);
    return found && errorReply(found.status, found.message, found.headers);
  }

  function answer(request: ApiRequest, knownTag: string | undefined): Raw {
    const { host, token, method, path, body } = request;
    const resource = resourceOf(request);
    if (host === LOG_HOST) {
      const job = world.checkRuns.find(({ id }) => path === `/${id}`)!;
      return new Raw(200, logOf(job), { 'content-type': 'text/plain' });
    }
    if (world.plan.refusedTokens.includes(token)) return errorReply(401, 'Bad credentials');
    if (path === '/rate_limit') {
      const [core, graphql] = [limitOf('core'), limitOf('graphql')];
      const overview: Schemas['rate-limit-overview'] = {
        resources: { core, graphql, search: core },
        rate: core,
      };
      return jsonReply(200, overview);
    }
    if (limitOf(resource).remaining === 0) {
      const message = `API rate limit exceeded for user ID ${world.idOf(VIEWER)}.`;
      if (resource === 'core') return errorReply(403, message);
      return jsonReply(200, { errors: [{ type: 'RATE_LIMITED', message }] });
    }
    if (resource === 'graphql') {
      const { reply, cost } = answerGraphql(world, body, traffic.quota(resource));
      traffic.spend(resource, cost);
      return jsonReply(200, reply);
    }
    // `gh auth status` reads the token's scopes from the headers of this one.
    const reply = path === '/' ? jsonReply(200, {}) : answerRest(world, method, path, body);
    if (method === 'GET' && reply.status === 200) {
      const tag = `"${createHash('sha256').update(reply.text).digest('hex')}"`;
      if (knownTag?.replace('W/', '') === tag) return new Raw(304, '', { etag: tag });
      reply.headers.etag = `W/${tag}`;
    }
    traffic.spend(resource, 1);
    return reply;
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const sent = await text(incoming);
    const request: ApiRequest = {
      host: incoming.headers.host ?? '',
      token: incoming.headers.authorization?.split(' ')[1] ?? '',
      method: incoming.method ?? 'GET',
      path: (incoming.url ?? '').replace(/^\/api(\/v3)?/, ''),
      body: sent === '' ? {} : JSON.parse(sent),
      status: null,
    };
    traffic.requests.push(request);
    if (!(await traffic.passes(request, 'before'))) return void response.destroy();
    const answered = failure(request, 'before') ?? answer(request, incoming.headers['if-none-match']);
    if (!(await traffic.passes(request, 'after'))) return void response.destroy();
    const reply = failure(request, 'after') ?? answered;
    const limits = Object.entries({ ...limitOf(resourceOf(request)), resource: resourceOf(request) });
    for (const [name, value] of limits) response.setHeader(`x-ratelimit-${name}`, value);
    response.setHeader('x-oauth-scopes', 'gist, read:org, repo, workflow');
    response.setHeader('date', new Date(clock.now()).toUTCString());
    request.status = reply.status;
    response.writeHead(reply.status, reply.headers).end(reply.text);
  }

  return createServer((incoming, response) => {
    serve(incoming, response).catch((error: Error) => {
      const reply = errorReply(500, `The scripted GitHub broke: ${error.stack}`);
      response.writeHead(reply.status, reply.headers).end(reply.text);
    });
  });
}
