import { Refusal, type World } from '../world';
import { checkRoutes } from './checks';
import { discussionRoutes } from './discussion';
import { pullRoutes } from './pulls';
import { repositoryRoutes } from './repositories';
import { paged, Raw } from './route';

// The first match wins, and `commits/{ref}` would also match what lies below it.
const ROUTES = [...checkRoutes, ...discussionRoutes, ...pullRoutes, ...repositoryRoutes];

export function jsonReply(status: number, body: unknown, headers: Record<string, string> = {}): Raw {
  return new Raw(status, JSON.stringify(body), {
    'content-type': 'application/json; charset=utf-8',
    ...headers,
  });
}

export function errorReply(status: number, message: string, headers?: Record<string, string>): Raw {
  const about = { documentation_url: 'https://docs.github.com/rest', status: String(status) };
  const said =
    status === 422 ? { message: 'Validation Failed', errors: [{ code: 'custom', message }] } : { message };
  return jsonReply(status, { ...said, ...about }, headers);
}

export function answerRest(world: World, method: string, path: string, body: unknown): Raw {
  const url = new URL(world.api + path);
  const name = path.split('?')[0]!;
  const found = ROUTES.find((each) => each.method === method && each.pattern.test(name));
  if (!found) return errorReply(404, `The scripted GitHub does not serve ${method} ${name}`);
  const groups = Object.entries(found.pattern.exec(name)?.groups ?? {});
  const params = Object.fromEntries(groups.map(([key, value]) => [key, decodeURIComponent(value)]));
  const headers: Record<string, string> = {};
  function page<Item>(all: Item[]): Item[] {
    const { items, link } = paged(all, url);
    if (link) headers.link = link;
    return items;
  }
  try {
    const repository = params.repo ? world.repository(params.owner!, params.repo) : world.first;
    const answer = found.answer({ world, repository, params, query: url.searchParams, body, page });
    return answer instanceof Raw ? answer : jsonReply(method === 'POST' ? 201 : 200, answer, headers);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return errorReply(error.status, error.status === 404 ? 'Not Found' : error.message);
  }
}
