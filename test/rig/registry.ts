import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { writeFiles } from './cast';

/** A server on loopback for the enclosing `describe`. It notes each path that it is asked for. */
export function useServer(answer: (url: string) => string | Buffer | undefined = () => 'reached') {
  const server = { url: '', port: 0, asked: [] as string[] };
  const listener = http.createServer((request, response) => {
    server.asked.push(request.url!);
    const body = answer(request.url!);
    response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  before('start a server', async () => {
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    server.port = (listener.address() as AddressInfo).port;
    server.url = `http://127.0.0.1:${server.port}`;
  });
  after('stop the server', () => listener.close().closeAllConnections());
  return server;
}

/** An npm registry with one package, `twice`, which doubles a number. */
export function useRegistry() {
  const manifest = { name: 'twice', version: '1.0.0' };
  let tarball: Buffer;
  before('pack the package', () => {
    const folder = mkdtempSync(path.join(tmpdir(), 'genie-package-'));
    writeFiles(folder, {
      'package/package.json': JSON.stringify(manifest),
      'package/index.js': 'module.exports = (n) => n * 2;\n',
    });
    tarball = execFileSync('tar', ['-czf', '-', 'package'], { cwd: folder });
    rmSync(folder, { recursive: true });
  });
  const registry = useServer((url) => {
    if (url === '/twice.tgz') return tarball;
    const dist = {
      tarball: `${registry.url}/twice.tgz`,
      shasum: createHash('sha1').update(tarball).digest('hex'),
    };
    const versions = { '1.0.0': { ...manifest, dist } };
    return url === '/twice'
      ? JSON.stringify({ name: 'twice', 'dist-tags': { latest: '1.0.0' }, versions })
      : undefined;
  });
  return registry;
}
