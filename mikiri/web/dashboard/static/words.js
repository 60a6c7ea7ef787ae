// Numbers as text.

export const NONE = "–";
const styled = (options) => {
  const style = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? NONE : style.format(value));
};

export const whole = styled({ maximumFractionDigits: 0 });
export const fine = styled({ maximumSignificantDigits: 4 });
export const short = styled({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = styled({ style: "percent" });

export function clock(seconds) {
  const all = Math.round(seconds);
  const [hours, minutes] = [Math.floor(all / 3600), Math.floor(all / 60) % 60];
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(all % 60)}`;
}
