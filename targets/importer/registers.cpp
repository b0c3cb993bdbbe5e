// Sub-register indices, registers, classes, masks, banks and callee-saved registers.

#include "importer.h"

#if LLVM_VERSION_MAJOR >= 15
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#else
#include "llvm/CodeGen/GlobalISel/RegisterBank.h"
#include "llvm/CodeGen/GlobalISel/RegisterBankInfo.h"
#endif

namespace {

struct Reg {
  Words text;               // the name, split at its numbers
  std::vector<int> numbers; // one after each piece of text but the last
  std::vector<int> units;
  std::vector<LaneBitmask> lanes;
  std::vector<unsigned> indices;
  std::vector<int> parts; // parallel to indices
};

Reg describe(const Machine &m, unsigned number) {
  Reg reg;
  std::string name = m.registerName(number);
  for (StringRef rest = name;;) {
    reg.text.push_back(rest.take_until(isDigit).str());
    rest = rest.drop_until(isDigit);
    if (rest.empty())
      break;
    StringRef digits = rest.take_while(isDigit);
    if (digits.size() > 6 || (digits.size() > 1 && digits[0] == '0')) {
      reg.text = {name};
      reg.numbers.clear();
      break;
    }
    reg.numbers.push_back(std::stoi(digits.str()));
    rest = rest.drop_while(isDigit);
  }
  for (MCRegUnitMaskIterator unit(number, m.registers); unit.isValid(); ++unit) {
    reg.units.push_back(static_cast<unsigned>((*unit).first));
    // Before LLVM 18, the unit of a register without parts has no lanes, and not all.
    reg.lanes.push_back(LLVM_VERSION_MAJOR < 18 && (*unit).second.none() ? LaneBitmask::getAll() : (*unit).second);
  }
  std::map<unsigned, unsigned> parts;
  for (MCSubRegIndexIterator part(number, m.registers); part.isValid(); ++part)
    parts[part.getSubRegIndex()] = part.getSubReg();
  for (auto [index, part] : parts) {
    reg.indices.push_back(index);
    reg.parts.push_back(part);
  }
  return reg;
}

std::vector<int> difference(const std::vector<int> &from, const std::vector<int> &to) {
  std::vector<int> result;
  for (size_t i = 0; i < from.size(); ++i)
    result.push_back(to[i] - from[i]);
  return result;
}

// By how much the numbers in a name advance, or 0 if those that change do not all grow alike.
int nameStep(const Reg &a, const Reg &b) {
  if (a.text != b.text)
    return 0;
  int step = 0;
  for (int change : difference(a.numbers, b.numbers)) {
    if (change < 0 || (change && step && change != step))
      return 0;
    step = std::max(step, change);
  }
  return step;
}

// Splits the registers into families: runs in which names, units and parts all advance evenly.
class Families {
public:
  explicit Families(const Machine &m) : regs(1), first(m.registers->getNumRegs(), 0) {
    for (unsigned number = 1; number < first.size(); ++number)
      regs.push_back(describe(m, number));
    // A family's parts must stay within one family each, so one split can force others.
    std::vector<bool> starts(first.size(), false);
    for (bool changed = true, started = false; changed; started = true) {
      changed = !started;
      std::vector<unsigned> next(first.size(), 0);
      for (unsigned n = 1; n < first.size(); ++n) {
        if (!starts[n] && (n == 1 || !continues(next[n - 1], n) || (started && !partsContinue(n))))
          changed = starts[n] = true;
        next[n] = starts[n] ? n : next[n - 1];
      }
      first = next;
    }
  }

  std::vector<Reg> regs;
  std::vector<unsigned> first; // for each register, the first of its family

private:
  bool continues(unsigned start, unsigned n) const {
    const Reg &a = regs[n - 1], &b = regs[n];
    if (!nameStep(a, b) || a.lanes != b.lanes || a.indices != b.indices || a.units.empty())
      return false;
    std::vector<int> units = difference(a.units, b.units);
    if (units[0] <= 0 || units != std::vector<int>(units.size(), units[0]))
      return false;
    const Reg &x = regs[start], &y = regs[start + 1];
    return difference(x.numbers, y.numbers) == difference(a.numbers, b.numbers) &&
           difference(x.units, y.units) == units;
  }

  bool partsContinue(unsigned n) const {
    const Reg &a = regs[n - 1], &b = regs[n];
    for (size_t i = 0; i < a.parts.size(); ++i)
      if (first[a.parts[i]] != first[b.parts[i]] || nameStep(regs[a.parts[i]], regs[b.parts[i]]) != nameStep(a, b))
        return false;
    return true;
  }
};

void writeFamilies(const Machine &m, raw_ostream &out) {
  Families families(m);
  out << "registers: [\n";
  for (unsigned start = 1, end; start < families.regs.size(); start = end) {
    for (end = start; end < families.regs.size() && families.first[end] == start;)
      ++end;
    const Reg &reg = families.regs[start], &second = families.regs[end - start > 1 ? start + 1 : start];
    std::string name = reg.text[0];
    for (size_t i = 0; i < reg.numbers.size(); ++i) {
      std::string number = std::to_string(reg.numbers[i]);
      name += (reg.numbers[i] == second.numbers[i] ? number : "{" + number + "}") + reg.text[i + 1];
    }
    out << "  (name: " << quote(name);
    if (end - start > 1)
      out << ", count: " << end - start << ", step: " << nameStep(reg, second)
          << ", unit_step: " << second.units[0] - reg.units[0];
    Words units, parts;
    for (size_t i = 0; i < reg.units.size(); ++i)
      units.push_back("(" + std::to_string(reg.units[i]) + ", " + hex(reg.lanes[i]) + ")");
    for (size_t i = 0; i < reg.parts.size(); ++i)
      parts.push_back(quote(m.registers->getSubRegIndexName(reg.indices[i])) + ": " + quote(m.registerName(reg.parts[i])));
    out << ", units: [" << join(units, ", ") << "]";
    if (!parts.empty())
      out << ", parts: {" << join(parts, ", ") << "}";
    out << "),\n";
  }
  out << "],\n";
}

// A list of registers, with evenly spaced ones as `FIRST xCOUNT by STEP`.
std::string runs(const Machine &m, const std::vector<unsigned> &regs) {
  Words items;
  for (size_t at = 0; at < regs.size();) {
    int step = at + 1 < regs.size() ? int(regs[at + 1]) - int(regs[at]) : 0;
    size_t count = 1;
    while (step > 0 && at + count < regs.size() && regs[at + count] == regs[at] + count * step)
      ++count;
    std::string item = m.registerName(regs[at]);
    if (count < 4)
      count = 1;
    else
      item += " x" + std::to_string(count) + (step == 1 ? "" : " by " + std::to_string(step));
    items.push_back(quote(item));
    at += count;
  }
  return "[" + join(items, ", ") + "]";
}

template <class Test> std::string runsWhere(const Machine &m, Test test) {
  std::vector<unsigned> regs;
  for (unsigned reg = 1; reg < m.registers->getNumRegs(); ++reg)
    if (test(reg))
      regs.push_back(reg);
  return runs(m, regs);
}

void writeIndices(const Machine &m, raw_ostream &out) {
  out << "subregs: [\n";
  for (unsigned index = 1; index < m.registers->getNumSubRegIndices(); ++index) {
    out << "  (name: " << quote(m.registers->getSubRegIndexName(index))
        << ", lanes: " << hex(m.registers->getSubRegIndexLaneMask(index));
    uint16_t offset = m.registers->getSubRegIdxOffset(index), size = m.registers->getSubRegIdxSize(index);
    if (offset != UINT16_MAX && size != UINT16_MAX)
      out << ", bits: (" << offset << ", " << size << ")";
    out << "),\n";
  }
  out << "],\n";
}

// In bytes. `getSpillAlign` gives nonsense for the classes that are narrower than a byte, or aligned to less.
unsigned spillAlignment(const Machine &m, const TargetRegisterClass *rc) {
  unsigned shift = m.registers->getSpillSize(*rc) ? Log2(m.registers->getSpillAlign(*rc)) : 0;
  return shift < 32 ? 1u << shift : 1;
}

void writeClasses(const Machine &m, raw_ostream &out) {
  out << "classes: [\n";
  for (const TargetRegisterClass *rc : m.registers->regclasses()) {
    out << "  (name: " << quote(m.className(rc)) << ", bits: " << uint64_t(m.registers->getRegSizeInBits(*rc))
        << ", spill: (" << m.registers->getSpillSize(*rc) << ", " << spillAlignment(m, rc)
        << "), lanes: " << hex(rc->getLaneMask()) << ", disjoint: " << (rc->HasDisjunctSubRegs ? "true" : "false")
        << (rc->isAllocatable() ? "" : ", allocatable: false")
        << ", members: " << runs(m, std::vector<unsigned>(rc->begin(), rc->end())) << "),\n";
  }
  out << "],\n";
}

void writeMasks(const Machine &m, raw_ostream &out) {
  out << "masks: {\n";
  for (size_t i = 0; i < m.registers->getRegMasks().size(); ++i) {
    const uint32_t *mask = m.registers->getRegMasks()[i];
    out << "  " << quote(StringRef(m.registers->getRegMaskNames()[i]).lower()) << ": "
        << runsWhere(m, [&](unsigned reg) { return mask[reg / 32] >> reg % 32 & 1; }) << ",\n";
  }
  out << "},\n";
}

// The keyword by which IR names a function's calling convention.
std::string keyword(const Function &function) {
  std::string text;
  raw_string_ostream stream(text);
  function.print(stream);
  StringRef word = StringRef(stream.str()).split("declare ").second.split(" ").first;
  return word == "void" ? "ccc" : word.str();
}

void writeCalleeSaved(Machine &m, raw_ostream &out) {
  const std::map<Triple::ArchType, Words> ownConventions = {
      {Triple::amdgcn, {"amdgpu_", "spir_kernel"}},
      {Triple::x86_64, {"x86_", "win64cc", "preserve_", "swift", "tailcc", "ghccc", "anyregcc", "cxx_fast_tlscc", "intel_ocl_bicc"}}};
  Words prefixes = {"ccc", "fastcc", "coldcc"};
  if (auto own = ownConventions.find(m.triple.getArch()); own != ownConventions.end())
    append_range(prefixes, own->second);
  out << "callee_saved: {\n";
  for (CallingConv::ID convention = 0; convention < 128; ++convention) {
    auto *type = FunctionType::get(Type::getVoidTy(m.context), false);
    Function *declaration = Function::Create(type, Function::ExternalLinkage, "", *m.module);
    declaration->setCallingConv(convention);
    std::string name = keyword(*declaration);
    if (none_of(prefixes, [&](const std::string &prefix) { return name.rfind(prefix, 0) == 0; }))
      continue;
    std::vector<unsigned> saved;
    for (const MCPhysReg *reg = m.registers->getCalleeSavedRegs(&m.function(convention)); reg && *reg; ++reg)
      saved.push_back(*reg);
    out << "  " << quote(name) << ": " << runs(m, saved) << ",\n";
  }
  out << "},\n";
}

} // namespace

void writeRegisters(Machine &m, raw_ostream &out) {
  out << "tracks_lanes: " << (m.subtarget->enableSubRegLiveness() ? "true" : "false") << ",\n";
  Words banks;
  if (const RegisterBankInfo *info = m.subtarget->getRegBankInfo())
    for (unsigned bank = 0; bank < info->getNumRegBanks(); ++bank)
      banks.push_back(quote(StringRef(info->getRegBank(bank).getName()).lower()));
  out << "banks: [" << join(banks, ", ") << "],\n";
  out << "constants: " << runsWhere(m, [&](unsigned reg) { return m.registers->isConstantPhysReg(reg); }) << ",\n";
  writeCalleeSaved(m, out);
  writeIndices(m, out);
  writeFamilies(m, out);
  writeClasses(m, out);
  writeMasks(m, out);
}
