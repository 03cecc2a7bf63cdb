import { Stepwell } from 'stepwell/sdk';
import { startProxy } from '../support/proxy.js';

export const TOKEN = 'made-up-token-for-chaos';

/** The ledger service behind one address, which stays when its process is replaced. */
export class Ledger {
  static async start(member) {
    const front = await startProxy(member.url);
    const sdk = new Stepwell({ url: front.url, token: TOKEN, retryForMs: 120_000 });
    return Object.assign(new Ledger(), { member, front, sdk });
  }

  async restart() {
    const restarted = this.member.restart();
    this.front.refuse();
    await restarted;
    this.front.moveTo(this.member.url);
    this.front.pass();
  }

  close() {
    this.front.close();
  }
}
