# The primitives of machine.py, over the built-ins that GCC and Clang have on any 64-bit,
# little-endian processor.
cdef extern from *:
    """
    #ifdef __SSE2__
    #include <emmintrin.h>
    #endif

    typedef unsigned char st_block __attribute__((vector_size(16), aligned(1), may_alias));
    typedef unsigned int st_four __attribute__((vector_size(16), aligned(4), may_alias));
    typedef unsigned long long st_eight __attribute__((aligned(1), may_alias));

    #ifdef STREAMTEXT_BOUNDS_CHECKS
    #define st_check(view, at, count) \\
        ((at) < 0 || (at) + (count) > (view).shape[0] ? Py_FatalError("out of bounds") : (void)0)
    #else
    #define st_check(view, at, count) (void)0
    #endif
    #define st_span(type, view, at, count) (st_check(view, at, count), (type *)(view).data + (at))

    static inline void st_prefetch(const void *address) {
        __builtin_prefetch(address);
        __asm__ volatile("");  /* or a call to a function that only prefetches is dropped */
    }

    static inline unsigned long long st_folded_product(unsigned long long a, unsigned long long b) {
        return (unsigned long long)((unsigned __int128)a * b >> 64) ^ a * b;
    }

    static inline unsigned int st_high_bits(st_block block) {
    #ifdef __SSE2__
        return _mm_movemask_epi8((__m128i)block);
    #else
        st_block bits = block >> 7;
        st_eight *halves = (st_eight *)&bits, gather = 0x0102040810204080;
        return halves[0] * gather >> 56 | halves[1] * gather >> 56 << 8;
    #endif
    }

    static inline unsigned int st_equal_among_eight(const unsigned int *items, unsigned int value) {
        st_four low = (st_four)(*(st_four *)items == value), high = (st_four)(*(st_four *)(items + 4) == value);
    #ifdef __SSE2__
        return _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32((__m128i)low, (__m128i)high), (__m128i){0}));
    #else
        st_four bits = (low & (st_four){1, 2, 4, 8}) | (high & (st_four){16, 32, 64, 128});
        return bits[0] | bits[1] | bits[2] | bits[3];
    #endif
    }

    static inline void st_copy_blocks(unsigned char *target, unsigned char *source, Py_ssize_t size) {
        *(st_block *)target = *(st_block *)source;
        if (size > 16) memmove(target + 16, source + 16, size - 16);
    }

    static inline void st_store_characters(unsigned char *restrict bytes, PyObject *text) {
        Py_ssize_t length = PyUnicode_GET_LENGTH(text);
        const Py_UCS2 *two = PyUnicode_DATA(text);
        const Py_UCS4 *four = PyUnicode_DATA(text);
        if (PyUnicode_KIND(text) == PyUnicode_1BYTE_KIND)
            memcpy(bytes, PyUnicode_DATA(text), length);
        else if (PyUnicode_KIND(text) == PyUnicode_2BYTE_KIND)
            for (Py_ssize_t i = 0; i < length; i++) bytes[i] = two[i] < 255 ? two[i] : 255;
        else
            for (Py_ssize_t i = 0; i < length; i++) bytes[i] = four[i] < 255 ? four[i] : 255;
    }

    #define st_bytes(view, at, count) st_span(unsigned char, view, at, count)
    #define st_prefetch_int(view, at) st_prefetch((unsigned int *)(view).data + (at))
    #define st_prefetch_double(view, at) st_prefetch((double *)(view).data + (at))
    #define st_prefetch_item(items, index, at) \\
        ((index) < PyList_GET_SIZE(items) ? st_prefetch((char *)PyList_GET_ITEM(items, index) + (at)) : (void)0)
    #define st_find_eight(view, at, value) st_equal_among_eight(st_span(unsigned int, view, at, 8), value)
    #define st_load_eight(view, at) (*(st_eight *)st_bytes(view, at, 8))
    #define st_store_eight(view, at, value) (st_load_eight(view, at) = (value))
    #define st_load_block(view, at) (*(st_block *)st_bytes(view, at, 16))
    #define st_store_block(view, at, block) (st_load_block(view, at) = (block))
    #define st_copy(target, at, source, start, size) \\
        st_copy_blocks(st_bytes(target, at, (size) + 16), st_bytes(source, start, (size) + 16), size)
    #define st_repeated(byte) ((st_block){0} + (unsigned char)(byte))
    #define st_between(block, low, high) ((st_block)((block) - st_repeated(low) <= st_repeated((high) - (low))))
    #define st_equal(first, second) ((st_block)((first) == (second)))
    #define st_store_text(view, at, text) st_store_characters(st_bytes(view, at, PyUnicode_GET_LENGTH(text)), text)
    #define st_decoded(view, start, end) PyUnicode_DecodeUTF8((char *)st_bytes(view, start, (end) - (start)), (end) - (start), 0)
    """
    ctypedef unsigned long long Block "st_block"

    void prefetch_int "st_prefetch_int"(unsigned int[::1] buffer, Py_ssize_t index) noexcept nogil
    void prefetch_double "st_prefetch_double"(double[::1] buffer, Py_ssize_t index) noexcept nogil
    void prefetch_item "st_prefetch_item"(list items, Py_ssize_t index, Py_ssize_t offset) noexcept
    int trailing_zeros "__builtin_ctzll"(unsigned long long bits) noexcept nogil
    unsigned long long folded_product "st_folded_product"(unsigned long long first, unsigned long long second) noexcept nogil
    unsigned int equal_among_eight "st_find_eight"(unsigned int[::1] buffer, Py_ssize_t at, unsigned int value) noexcept nogil
    unsigned long long load_eight "st_load_eight"(unsigned char[::1] buffer, Py_ssize_t at) noexcept nogil
    void store_eight "st_store_eight"(unsigned char[::1] buffer, Py_ssize_t at, unsigned long long value) noexcept nogil
    Block load_block "st_load_block"(unsigned char[::1] buffer, Py_ssize_t at) noexcept nogil
    void store_block "st_store_block"(unsigned char[::1] buffer, Py_ssize_t at, Block block) noexcept nogil
    void copy "st_copy"(unsigned char[::1] target, Py_ssize_t at, unsigned char[::1] source, Py_ssize_t start, Py_ssize_t size) noexcept nogil
    Block repeated "st_repeated"(int byte) noexcept nogil
    Block between "st_between"(Block block, int low, int high) noexcept nogil
    Block equal "st_equal"(Block first, Block second) noexcept nogil
    unsigned int high_bits "st_high_bits"(Block block) noexcept nogil
    unsigned int code_point "PyUnicode_READ_CHAR"(str text, Py_ssize_t index) noexcept
    void store_characters "st_store_text"(unsigned char[::1] buffer, Py_ssize_t at, str text) noexcept
    str decoded "st_decoded"(unsigned char[::1] buffer, Py_ssize_t start, Py_ssize_t end)
