/** Cuts text into lines in bounded memory. A line that is too long comes in several pieces. */
export class Lines {
  #pending = '';
  #isContinued = false;

  constructor(
    private readonly maxLength: number,
    private readonly onPiece: (text: string, where: { isFirst: boolean; isLast: boolean }) => void,
  ) {}

  push(text: string): void {
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.#add(text.slice(start, end));
      this.#emit(this.#pending, true);
      this.#pending = '';
      start = end + 1;
    }
    this.#add(text.slice(start));
  }

  end(): void {
    if (this.#pending !== '') this.push('\n');
  }

  #add(text: string): void {
    this.#pending += text;
    while (this.#pending.length > this.maxLength) {
      const splitsCharacter = /[\ud800-\udbff]/.test(this.#pending.charAt(this.maxLength - 1));
      const length = this.maxLength - Number(splitsCharacter && this.maxLength > 1);
      this.#emit(this.#pending.slice(0, length), false);
      this.#pending = this.#pending.slice(length);
    }
  }

  #emit(text: string, isLast: boolean): void {
    this.onPiece(text, { isFirst: !this.#isContinued, isLast });
    this.#isContinued = !isLast;
  }
}
