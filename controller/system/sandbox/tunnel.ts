// Leads a connection from an agent's sandbox, through its channel, to a server on this machine.
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { doorOf, pipesOf } from '../../../protocol/pipes';
import { shellQuote } from '../../../protocol/text';
import { localPortOf, type SandboxPolicy } from '../../domain/sandbox';

/** The side in the sandbox. It gets the port as its argument, and the connection as its standard streams. */
export function tunnelScript(channel: string): string {
  const { requests, replies } = pipesOf('.', '$name');
  const door = doorOf('.');
  return `#!/bin/sh
cd ${shellQuote(channel)} && name=$(od -An -N8 -tx1 /dev/urandom | tr -d ' \\n') || exit
mkfifo -m 600 ${requests} ${replies} || exit
# A pipe opens at once only while its other end is open.
exec 3<>${requests} 4<>${replies} 5>${requests} 6<${replies} 7<&0
waited=0
# The controller removes the pipes' names once it has opened them.
while [ -p ${requests} ]; do
  [ -p ${door} ] && [ $waited -lt 3000 ] || { rm -f ${requests} ${replies}; exit 1; }
  [ $((waited % 20)) != 0 ] || echo "$name $1" 1<>${door}
  waited=$((waited + 1))
  sleep 0.01
done
exec 3>&- 4>&-
cat <&7 >&5 6<&- &
exec 5>&-
cat <&6
kill $! 2>/dev/null
`;
}

/** The controller's side. */
export async function joinToServer(
  policy: SandboxPolicy | undefined,
  port: number,
  input: Socket,
  output: Socket,
): Promise<void> {
  const ends = [input, output];
  const close = (): void => {
    for (const end of ends) end.destroy();
  };
  try {
    if (!policy?.domains.some((domain) => localPortOf(domain) === port)) return;
    const server = connect({ host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true });
    ends.push(server);
    // A client may end its side and still wait for the answer.
    input.on('error', close).pipe(server);
    await pipeline(server, output);
  } catch {
    // The client sees its connection end, as it would if the server had ended it.
  } finally {
    close();
  }
}
