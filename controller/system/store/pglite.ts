import { PGlite } from '@electric-sql/pglite';
import fs from 'node:fs';
import { tuneEngine } from '../../support/v8';

/** The part of Emscripten's module that the fsync patch reaches into. */
interface WasmModule {
  NODEFS: {
    realPath(node: unknown): string;
    stream_ops: { fsync?: (stream: { nfd?: number; node: unknown }) => number };
  };
}

const SETTINGS = ['shared_buffers=16MB', 'max_wal_size=64MB', 'min_wal_size=32MB'];
const DURABLE = ['fsync=on', 'wal_sync_method=fsync'];

/** Starts Postgres on a folder, creating a database there if it has none. */
export function startPglite(dataDir: string, { durable }: { durable: boolean }): Promise<PGlite> {
  tuneEngine();
  return PGlite.create({
    dataDir,
    startParams: [
      ...PGlite.defaultStartParams.filter((param) => !durable || param !== '-F'),
      ...[...SETTINGS, ...(durable ? DURABLE : [])].flatMap((setting) => ['-c', setting]),
    ],
    extensions: {
      fsync: {
        name: 'fsync',
        setup: (_pglite, options: { preRun: unknown[] }) =>
          Promise.resolve({ emscriptenOpts: { ...options, preRun: [...options.preRun, passOnFsync] } }),
      },
    },
  });
}

/** Emscripten's Node file system drops fsync, so a commit would not survive a power cut. */
function passOnFsync({ NODEFS }: WasmModule): void {
  NODEFS.stream_ops.fsync = ({ nfd, node }) => {
    // It holds no descriptor for a folder.
    const descriptor = nfd ?? fs.openSync(NODEFS.realPath(node), 'r');
    try {
      fs.fsyncSync(descriptor);
    } finally {
      if (descriptor !== nfd) fs.closeSync(descriptor);
    }
    return 0;
  };
}
