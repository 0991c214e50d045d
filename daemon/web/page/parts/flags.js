// Where the labels of deploys go, so that none covers another label or another deploy's line.

const MOST_LABELLED = 4;

/**
 * Each of the latest deploys gets a row of its own, from which its line hangs down. So a label has to keep
 * clear only of the lines from the rows above it.
 * @param {Deploy[]} deploys @param {number} from @param {number} to
 * @returns {{deploy: Deploy, share: number, row: number, room: number}[]} `share` is its place and `room` the
 * width for its label, both as shares of the whole. That is negative to the left, and zero for no label.
 */
export function flagsOf(deploys, from, to) {
  const all = deploys
    .map((deploy) => ({ deploy, share: (Date.parse(deploy.time) - from) / (to - from) }))
    .filter(({ share }) => share >= 0 && share <= 1)
    .sort((a, b) => a.share - b.share);
  const labelled = all.splice(-MOST_LABELLED);
  const isLate = labelled.reduce((sum, { share }) => sum + share, 0) > labelled.length / 2;
  if (isLate) labelled.reverse();
  const flags = labelled.map((flag, row) => {
    const above = labelled[row - 1]?.share;
    const left = flag.share - (isLate ? 0 : (above ?? 0));
    const right = (isLate ? (above ?? 1) : 1) - flag.share;
    return { ...flag, row, room: left > right ? -left : right };
  });
  return [...flags, ...all.map((flag) => ({ ...flag, row: flags.length, room: 0 }))];
}

/** @param {ReturnType<typeof flagsOf>} flags */
export const rowsOf = (flags) => flags.filter(({ room }) => room !== 0).length;
