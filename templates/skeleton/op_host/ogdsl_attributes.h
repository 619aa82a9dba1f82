// Reads an operator's attributes from the tiling context.
#ifndef OGDSL_ATTRIBUTES_H
#define OGDSL_ATTRIBUTES_H

#include <cstring>

#include "ogdsl_operator.h"

namespace ogdsl {

// Reads the attributes in the order of their declarations, and reports each one that is missing or invalid.
class AttributeReader {
public:
    struct Variant {
        const char *keyword;
        int32_t value;
    };

    AttributeReader(const Operator &op, const gert::TilingContext &context) : op_(op), attributes_(context.GetAttrs()) {}

    bool HasFailed() const { return hasFailed_; }

    float ReadFloat(const char *name) { return ReadNext<float>(name); }
    bool ReadBool(const char *name) { return ReadNext<bool>(name); }
    int64_t ReadInt64(const char *name) { return ReadNext<int64_t>(name); }

    int32_t ReadInt32(const char *name)
    {
        const int64_t value = ReadInt64(name);
        if (value < INT32_MIN || value > INT32_MAX) {
            ReportInvalid(name, "is " + std::to_string(value) + ", which does not fit i32");
        }
        return static_cast<int32_t>(value);
    }

    int32_t ReadEnum(const char *name, std::initializer_list<Variant> variants)
    {
        const char *keyword = attributes_ != nullptr ? attributes_->GetStr(nextIndex_++) : nullptr;
        keyword = keyword != nullptr ? keyword : "";
        for (const Variant &variant : variants) {
            if (std::strcmp(keyword, variant.keyword) == 0) {
                return variant.value;
            }
        }
        std::string keywords;
        for (const Variant &variant : variants) {
            keywords += (keywords.empty() ? "" : ", ") + std::string(variant.keyword);
        }
        ReportInvalid(name, "is \"" + std::string(keyword) + "\", and must be one of " + keywords);
        return 0;
    }

private:
    template <class T>
    T ReadNext(const char *name)
    {
        const T *value = attributes_ != nullptr ? attributes_->GetAttrPointer<T>(nextIndex_++) : nullptr;
        if (value == nullptr) {
            ReportInvalid(name, "is missing");
        }
        return value != nullptr ? *value : T();
    }

    void ReportInvalid(const char *name, const std::string &reason)
    {
        ReportError(op_, "the attribute `" + std::string(name) + "` " + reason);
        hasFailed_ = true;
    }

    const Operator &op_;
    const gert::RuntimeAttrs *attributes_;
    size_t nextIndex_ = 0;
    bool hasFailed_ = false;
};

} // namespace ogdsl

#endif
